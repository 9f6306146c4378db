mod listing;
mod rows;
