//! Chooses how the window is painted.

use std::path::Path;

const WITHOUT_GPU: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";

/// On a virtual or remote desktop WebKitGTK emulates the graphics card, and a frame takes several times as long as
/// painting it plainly. Call this before any thread starts.
#[allow(unsafe_code)]
pub fn suit_the_machine() {
    let has_gpu = ["/dev/dri", "/dev/dxg", "/dev/nvidiactl"].iter().any(|device| Path::new(device).exists());
    if cfg!(target_os = "linux") && !has_gpu && std::env::var_os(WITHOUT_GPU).is_none() {
        // SAFETY: there is no other thread yet that could read the environment.
        unsafe { std::env::set_var(WITHOUT_GPU, "1") };
    }
}
