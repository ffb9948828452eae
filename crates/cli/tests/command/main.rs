//! The command, run as users run it.

mod classify;
mod cluster;
mod files;
mod help;
mod images;
mod shell;
