//! The world's assets, as the content browser lists them.
