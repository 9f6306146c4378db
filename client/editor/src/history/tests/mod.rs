mod panel;
mod undo;
