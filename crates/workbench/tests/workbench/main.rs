//! The workbench's integration tests, linked as one binary.

mod bodies;
mod cases;
mod changes;
mod databases;
mod endpoint;
mod examples;
mod formats;
mod generated;
mod graphchain;
mod graphs;
mod harness;
mod http;
mod reading;
mod reference;
mod reshaping;
mod resume;
mod transport;
