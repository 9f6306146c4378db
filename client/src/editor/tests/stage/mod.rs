//! The views, and the tools in them.

mod views;
