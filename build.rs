//! On macOS, links the program against the system's Swift runtime, which ScreenCaptureKit's bindings need.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        // The bindings ask for both, but a library's linker arguments do not reach the program that uses it.
        println!("cargo::rustc-link-arg=-Wl,-rpath,/usr/lib/swift");
        println!("cargo::rustc-link-arg=-Wl,-weak_framework,ScreenCaptureKit");
    }
}
