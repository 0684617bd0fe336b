//! svm's download of native compilers.

use std::{
    sync::{OnceLock, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;
use semver::Version;

/// svm would wait minutes on a network that drops packets.
const PATIENCE: Duration = Duration::from_secs(8);

/// Must be called before any HTTP client is built.
#[expect(deprecated, reason = "ring builds in a fraction of the time of aws-lc, and needs no cmake")]
pub fn install_tls_provider() {
    // An error means that it is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The released versions, unless the download site is out of reach.
pub(super) fn releases() -> Option<Vec<Version>> {
    static RELEASES: OnceLock<Option<Vec<Version>>> = OnceLock::new();
    let ask = || {
        install_tls_provider();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(svm::blocking_all_versions().ok()));
        receiver.recv_timeout(PATIENCE).ok().flatten()
    };
    RELEASES.get_or_init(ask).clone()
}

pub(super) fn install(version: &Version) -> Result<()> {
    svm::setup_data_dir()?;
    svm::blocking_install(version)?;
    Ok(())
}
