//! Builds TFHE-rs's CUDA backend and libfhegpu with CMake, as ../CMakeLists.txt describes.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    if !cfg!(feature = "patched-to-fhegpu") {
        eprintln!(
            "Add fhegpu-tfhe-rs to the [dependencies] of the package that you are building. Without \
             it, an update of tfhe would leave the drop-in unused, and cargo would only warn."
        );
        return ExitCode::FAILURE;
    }
    if cfg!(any(
        feature = "debug",
        feature = "debug-fake-multi-gpu",
        feature = "experimental-multi-arch",
        feature = "profile"
    )) {
        eprintln!(
            "The drop-in does not build with the features gpu-debug, gpu-debug-fake-multi-gpu, \
             gpu-experimental-multi-arch or gpu-profile of tfhe."
        );
        return ExitCode::FAILURE;
    }

    for input in [
        "../CMakeLists.txt",
        "../src",
        "../../CMakeLists.txt",
        "../../backend",
        "../../../../CMakeLists.txt",
        "../../../../cmake",
        "../../../../include",
        "../../../../kernels",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rerun-if-env-changed=TFHE_RS_ARCHITECTURE");
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    // With DOCS_RS=1, which suits `cargo clippy`, TFHE-rs's crates compile no CUDA, and nor does this.
    let target = match env::var("DOCS_RS").as_deref() {
        Ok("1") => "help",
        _ => "drop_in",
    };
    let architecture = env::var_os("TFHE_RS_ARCHITECTURE").unwrap_or_default();
    let folder = cmake::Config::new("../..")
        .profile("Release")
        .define("TFHE_RS_DROP_IN", "ON")
        .define("TFHE_RS_ARCHITECTURE", architecture)
        .build_target(target)
        .build()
        .join("build");

    // The crate tfhe-cuda-common links the CUDA runtime and the C++ library.
    println!("cargo::rustc-link-search=native={}", folder.display());
    for library in ["static=drop_in", "static=fhegpu_static", "crypto", "gomp"] {
        println!("cargo::rustc-link-lib={library}");
    }
    ExitCode::SUCCESS
}
