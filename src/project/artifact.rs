//! A compiled contract.

use std::collections::BTreeMap;

use alloy_json_abi::JsonAbi;
use alloy_primitives::{Address, Bytes, hex};
use anyhow::{Context, Result};
use semver::Version;
use serde::Deserialize;

#[derive(Clone, Debug)]
pub struct Artifact {
    pub path: String,
    pub name: String,
    pub solc: Version,
    pub abi: JsonAbi,
    /// Empty for an interface or an abstract contract.
    pub creation: Code,
    pub runtime: Code,
}

/// Bytecode, with zeros where library addresses go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Code {
    pub bytes: Bytes,
    pub links: Vec<LinkReference>,
    /// The offsets of the words that a constructor fills in.
    pub immutables: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkReference {
    pub path: String,
    pub name: String,
    pub offsets: Vec<usize>,
}

impl Code {
    /// The bytecode with each library's address filled in.
    pub fn linked(&self, mut address_of: impl FnMut(&LinkReference) -> Result<Address>) -> Result<Bytes> {
        if self.links.is_empty() {
            return Ok(self.bytes.clone());
        }
        let mut bytes = self.bytes.to_vec();
        for link in &self.links {
            let address = address_of(link)?;
            for &offset in &link.offsets {
                bytes[offset..offset + Address::len_bytes()].copy_from_slice(address.as_slice());
            }
        }
        Ok(bytes.into())
    }
}

/// The parts of solc's output that an [`Artifact`] is made from.
pub(super) const OUTPUTS: [&str; 6] = [
    "abi",
    "evm.bytecode.object",
    "evm.bytecode.linkReferences",
    "evm.deployedBytecode.object",
    "evm.deployedBytecode.linkReferences",
    "evm.deployedBytecode.immutableReferences",
];

#[derive(Deserialize)]
pub(super) struct SolcContract {
    #[serde(default)]
    abi: JsonAbi,
    #[serde(default)]
    evm: SolcEvm,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SolcEvm {
    bytecode: SolcCode,
    deployed_bytecode: SolcCode,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SolcCode {
    object: String,
    link_references: BTreeMap<String, BTreeMap<String, Vec<Offset>>>,
    immutable_references: BTreeMap<String, Vec<Offset>>,
}

#[derive(Deserialize)]
struct Offset {
    start: usize,
}

impl SolcContract {
    pub(super) fn into_artifact(self, path: String, name: String, solc: Version) -> Result<Artifact> {
        let (creation, runtime) = (self.evm.bytecode.decode()?, self.evm.deployed_bytecode.decode()?);
        Ok(Artifact { path, name, solc, abi: self.abi, creation, runtime })
    }
}

impl SolcCode {
    fn decode(self) -> Result<Code> {
        let mut digits = self.object.into_bytes();
        let mut links = Vec::new();
        for (path, libraries) in self.link_references {
            for (name, places) in libraries {
                let offsets: Vec<_> = places.iter().map(|place| place.start).collect();
                for offset in &offsets {
                    digits
                        .get_mut(2 * offset..2 * offset + 40)
                        .context("solc gave a link outside the code")?
                        .fill(b'0');
                }
                links.push(LinkReference { path: path.clone(), name, offsets });
            }
        }
        let immutables = self.immutable_references.into_values().flatten().map(|place| place.start).collect();
        Ok(Code { bytes: hex::decode(digits).context("solc's bytecode is not hexadecimal")?.into(), links, immutables })
    }
}
