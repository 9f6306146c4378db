//! The world's rules, tried through its public interface and seen through a client's replica.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod assets;
mod blocks;
mod bootstrap;
mod commands;
mod components;
mod cuts;
mod fixture;
mod hierarchy;
mod identity;
mod lifecycle;
mod poses;
mod random;
mod replica;
mod replication;
mod requests;
mod scale;
