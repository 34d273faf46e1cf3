//! Refuses a program whose `tfhe` has a CUDA backend of its own.
//!
//! The pin in Cargo.toml binds only a 1.x release from the registry. Another major release, or a
//! checkout, can sit beside that pin and keep its own backend, which then shows in the program's
//! lock file as a second one.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

fn main() -> ExitCode {
    // Cargo does not tell where the lock file is, but by default the target folder lies beside it.
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let mut candidates = out_dir.ancestors().map(|folder| folder.join("Cargo.lock"));
    let Some(lock) = candidates.find(|file| file.is_file()) else {
        return ExitCode::SUCCESS;
    };
    println!("cargo::rerun-if-changed={}", lock.display());
    let text = fs::read_to_string(&lock).expect("cargo has just read this file");
    if text.matches("name = \"tfhe-cuda-backend\"").count() < 2 {
        return ExitCode::SUCCESS;
    }
    eprintln!(
        "{} has a second tfhe-cuda-backend, which would not run on fhegpu. The drop-in supports \
         only tfhe 1.8.2 from the registry.",
        lock.display()
    );
    ExitCode::FAILURE
}
