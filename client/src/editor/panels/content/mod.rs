//! The content browser.
