//! The workbench's integration tests, linked as one binary.

mod bodies;
mod cases;
mod changes;
mod databases;
mod editing;
mod desk;
mod endpoint;
mod examples;
mod following;
mod formats;
mod generated;
mod graphchain;
mod graphs;
mod harness;
mod http;
mod looking_ahead;
mod reading;
mod recorded;
mod reference;
mod reshaping;
mod resume;
mod samples;
mod shards;
mod sharing;
mod sesam;
mod transport;
