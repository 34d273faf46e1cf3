//! How much memory the program holds, in MB. TFHE-rs has no such calls, so this asks the CUDA
//! runtime that it links.

use std::ffi::{c_int, c_void};

/// `cudaMemPoolAttrReservedMemCurrent` of `driver_types.h`.
const POOL_RESERVED: c_int = 5;

type Pool = *mut c_void;

extern "C" {
    fn cudaDeviceSynchronize() -> c_int;
    fn cudaMemGetInfo(free: *mut usize, total: *mut usize) -> c_int;
    fn cudaDeviceGetDefaultMemPool(pool: *mut Pool, device: c_int) -> c_int;
    fn cudaMemPoolTrimTo(pool: Pool, kept_bytes: usize) -> c_int;
    fn cudaMemPoolGetAttribute(pool: Pool, attribute: c_int, value: *mut u64) -> c_int;
}

/// The memory in use on GPU 0, by all programs.
pub struct OnGpu {
    pub total: f64,
    /// The part that lies outside the pool from which TFHE-rs takes its keys, ciphertexts and
    /// scratch.
    pub outside_pool: f64,
}

/// The pool keeps up to 5% of the GPU in reserve, which would hide any smaller change, so this first
/// makes it give back what it can.
pub fn on_gpu() -> OnGpu {
    let (mut free, mut total, mut reserved) = (0, 0, 0);
    let mut pool = std::ptr::null_mut();
    // SAFETY: Each call writes at most one value, of the type that its pointer has.
    let errors = unsafe {
        [
            cudaDeviceSynchronize(),
            cudaDeviceGetDefaultMemPool(&mut pool, 0),
            cudaMemPoolTrimTo(pool, 0),
            cudaMemPoolGetAttribute(pool, POOL_RESERVED, &mut reserved),
            cudaMemGetInfo(&mut free, &mut total),
        ]
    };
    assert_eq!(errors, [0; 5], "CUDA does not tell its memory");
    let used = (total - free) as f64;
    OnGpu {
        total: used / 1e6,
        outside_pool: (used - reserved as f64) / 1e6,
    }
}

/// Returns the program's resident memory on the host.
pub fn on_host() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS:"));
    let kibibytes: f64 = line
        .unwrap()
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    kibibytes * 1024.0 / 1e6
}
