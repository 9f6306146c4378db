//! Real `jarvig-server` and `jarvig` processes, used as people and programs use them.

mod access;
mod assets;
mod backup;
mod command_line;
mod data_folder;
mod downloads;
mod durability;
mod faults;
mod history;
mod hosting;
mod layering;
mod packaging;
mod play;
mod presence;
mod queue;
mod raw;
mod releases;
mod replication;
mod roles;
mod support;
mod terrain;
mod windows;
