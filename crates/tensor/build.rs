//! Links the system's OpenBLAS for the feature `blas`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Without a `.pc` file, the library may still be on the linker's path.
    #[cfg(feature = "blas")]
    if pkg_config::probe_library("openblas").is_err() {
        println!("cargo::rustc-link-lib=openblas");
    }
}
