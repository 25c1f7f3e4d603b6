//! The workbench's integration tests, linked as one binary.

mod cases;
mod endpoint;
mod examples;
mod generated;
mod graphchain;
mod graphs;
mod harness;
mod http;
mod reference;
mod reshaping;
