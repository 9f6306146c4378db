//! Real `jarvig-server` and `jarvig` processes, used as people and programs use them.

mod access;
mod assets;
mod command_line;
mod data_folder;
mod durability;
mod history;
mod layering;
mod raw;
mod replication;
mod support;
mod windows;
