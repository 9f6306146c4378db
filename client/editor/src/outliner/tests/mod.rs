mod listing;
mod rows;
mod search;
