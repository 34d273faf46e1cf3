//! The modules of TFHE-rs's `tfhe-cuda-backend`, over a backend that runs on fhegpu's kernels.

pub use std::ffi;

#[allow(warnings, clippy::all)]
pub mod bindings {
    include!(concat!(env!("OUT_DIR"), "/build/bindings.rs"));
}

pub mod cuda_bind {
    pub use tfhe_cuda_common::cuda_bind::*;

    // TFHE-rs frees its keys through this name. Declaring it here hides the one imported above, so
    // that fhegpu's copy of a key goes with the original.
    unsafe extern "C" {
        #[link_name = "fhegpu_tfhe_rs_drop"]
        pub fn cuda_drop(ptr: *mut std::ffi::c_void, gpu_index: u32);
    }
}
