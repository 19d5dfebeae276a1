//! Each write-time and delete-time defense, against an attack and against its honest twin.

mod alerts;
mod anomaly;
mod coherence;
mod detours;
mod drift;
mod forget;
mod modes;
mod outcomes;
mod provenance;
mod rate;
mod taint;
