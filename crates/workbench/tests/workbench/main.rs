//! The workbench's integration tests, linked as one binary.

mod cases;
mod endpoint;
mod examples;
mod generated;
mod graphs;
mod harness;
mod http;
mod reference;
