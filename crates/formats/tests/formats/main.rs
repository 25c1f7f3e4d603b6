mod harness;
mod output;
mod properties;
mod public_data;
mod tables;
mod trees;
mod typed;
