//! A build's contracts: linking them, and telling which one some code is.

use std::{collections::BTreeMap, sync::OnceLock};

use alloy_primitives::{Address, Bytes, U256, address, map::HashMap};
use anyhow::{Context, Result};

use super::reasons::Reasons;
use crate::project::{Artifact, Build, Code, LinkReference};

pub const LIBRARY_DEPLOYER: Address = address!("0x1F95D37F27EA0dEA9C252FC09D5A6eaA97647353");

pub struct Contracts<'a> {
    artifacts: &'a [Artifact],
    /// The libraries that some contract links to, in the order of their deployment.
    libraries: Vec<(usize, Address)>,
    by_runtime_size: HashMap<usize, Vec<usize>>,
    reasons: OnceLock<Reasons>,
}

impl<'a> Contracts<'a> {
    pub fn link(build: &'a Build) -> Result<Self> {
        let artifacts = &build.artifacts[..];
        let mut needed = BTreeMap::new();
        let mut by_runtime_size = HashMap::<_, Vec<_>>::default();
        for (index, artifact) in artifacts.iter().enumerate() {
            by_runtime_size.entry(artifact.runtime.bytes.len()).or_default().push(index);
            for link in artifact.creation.links.iter().chain(&artifact.runtime.links) {
                let library = artifacts.iter().position(|library| is_target(library, link));
                let library = library.with_context(|| format!("the build lacks {}:{}", link.path, link.name))?;
                needed.insert((&link.path, &link.name), library);
            }
        }
        let libraries = needed.into_values().zip(0..).map(|(index, nonce)| (index, LIBRARY_DEPLOYER.create(nonce)));
        Ok(Self { artifacts, libraries: libraries.collect(), by_runtime_size, reasons: OnceLock::new() })
    }

    pub fn artifacts(&self) -> &'a [Artifact] {
        self.artifacts
    }

    pub fn libraries(&self) -> impl Iterator<Item = (&'a Artifact, Address)> {
        self.libraries.iter().map(|&(index, address)| (&self.artifacts[index], address))
    }

    pub fn linked(&self, code: &Code) -> Bytes {
        let address_of = |link: &LinkReference| {
            let (_, address) = self.libraries().find(|(library, _)| is_target(library, link)).context("no library")?;
            Ok(address)
        };
        code.linked(address_of).expect("every link has its library")
    }

    /// The contract whose deployed code this is, whatever its immutables and libraries.
    pub fn identify(&self, code: &[u8]) -> Option<usize> {
        let candidates = self.by_runtime_size.get(&code.len()).filter(|_| !code.is_empty())?;
        candidates.iter().copied().find(|&index| {
            let runtime = &self.artifacts[index].runtime;
            let mut blanked = code.to_vec();
            let links = runtime.links.iter().flat_map(|link| &link.offsets).map(|&offset| offset..offset + 20);
            links
                .chain(runtime.immutables.iter().map(|&offset| offset..offset + 32))
                .for_each(|at| blanked[at].fill(0));
            blanked == runtime.bytes[..]
        })
    }

    /// What the constructor wrote into a contract's deployed code.
    pub fn immutables(&self, index: usize, code: &[u8]) -> Vec<U256> {
        let offsets = self.artifacts[index].runtime.immutables.iter();
        offsets.map(|&offset| U256::from_be_slice(&code[offset..offset + 32])).collect()
    }

    pub fn reasons(&self) -> &Reasons {
        self.reasons.get_or_init(|| Reasons::of(self.artifacts))
    }
}

fn is_target(library: &Artifact, link: &LinkReference) -> bool {
    library.path == link.path && library.name == link.name
}
