//! The workbench's integration tests, linked as one binary.

mod bodies;
mod cases;
mod databases;
mod changes;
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
mod resume;
mod transport;
mod reshaping;
