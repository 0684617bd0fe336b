//! Keys, wallets and signatures.

use std::{cell::RefCell, collections::BTreeMap};

use alloy_primitives::{keccak256, uint};
use coins_bip39::{Mnemonic, Wordlist};
use p256::ecdsa::signature::hazmat::PrehashSigner;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use secp256k1::{Message, PublicKey, SECP256K1, SecretKey};

use super::{Cheats, accounts::label_as, table::prelude::*};
use crate::evm::Memo;

const ORDER: U256 = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);
const DEFAULT_PATH: &str = "m/44'/60'/0'/0/";

/// The address, the public key's coordinates and the private key.
pub type Wallet = (Address, U256, U256, U256);
/// The parity, `r` and `s`.
type Signature = (bool, B256, B256);

#[derive(Clone, Default, PartialEq)]
pub struct Keys {
    remembered: BTreeMap<Address, U256>,
    /// The signer and nonce of each delegation that waits for the next broadcast call.
    pub delegations: Vec<(Address, u64)>,
}

thread_local! {
    /// The same few are asked for in every run, and take longer than most runs do.
    static WALLETS: RefCell<Memo<U256, Wallet>> = RefCell::new(Memo::holding(1 << 14));
    static SIGNATURES: RefCell<Memo<(U256, B256), Signature>> = RefCell::new(Memo::holding(1 << 14));
    static DERIVED: RefCell<Memo<[String; 3], Result<U256, String>>> = RefCell::new(Memo::holding(1 << 10));
}

pub fn add(vm: &mut Table) {
    vm.on("addr", |_, (key,)| give(address_of(key)?));
    vm.on("createWallet", |_, (key,)| give(wallet(key)?));
    vm.on("createWallet", |cx, (key, label)| labelled_wallet(cx, key, label));
    vm.on("createWallet", |cx, (label,): (String,)| labelled_wallet(cx, keccak256(&label).into(), label));
    let full: fn(Signature) -> Answer = |(parity, r, s)| give((27 + u16::from(parity), r, s));
    let compact: fn(Signature) -> Answer =
        |(parity, r, s)| give((r, U256::from_be_bytes(s.0) | U256::from(parity) << 255_usize));
    for (name, encode) in [("sign", full), ("signCompact", compact)] {
        vm.on(name, move |_, (key, digest)| encode(sign(key, digest)?));
        vm.on(name, move |_, (wallet, digest): (Wallet, _)| encode(sign(wallet.3, digest)?));
        vm.on(name, move |cx, (signer, digest)| encode(sign(remembered(cx, Some(signer))?, digest)?));
        vm.on(name, move |cx, (digest,)| encode(sign(remembered(cx, cx.session.cheats.only_signer())?, digest)?));
    }
    vm.on("signWithNonceUnsafe", move |_, (key, digest, nonce)| full(sign_with_nonce(key, digest, nonce)?));
    vm.on("rememberKey", |cx, (key,)| give(cx.cheats().remember_key(key)?));
    vm.on("getWallets", |cx, ()| give(cx.cheats().keys.edit().remembered.keys().collect::<Vec<_>>()));
    vm.on("deriveKey", |_, (phrase, index)| give(derive(phrase, DEFAULT_PATH, index, "english".into())?));
    vm.on("deriveKey", |_, (phrase, index, language)| give(derive(phrase, DEFAULT_PATH, index, language)?));
    vm.on("deriveKey", |_, (phrase, path, index): (_, String, _)| {
        give(derive(phrase, &path, index, "english".into())?)
    });
    vm.on("deriveKey", |_, (phrase, path, index, language): (_, String, _, _)| {
        give(derive(phrase, &path, index, language)?)
    });
    vm.on("rememberKeys", |cx, (phrase, path, count)| remember_derived(cx, (phrase, path, "english".into(), count)));
    vm.on("rememberKeys", remember_derived);
    add_other_curves(vm);
}

fn add_other_curves(vm: &mut Table) {
    let p256 = |key: U256| {
        p256::ecdsa::SigningKey::from_slice(&key.to_be_bytes::<32>()).map_err(|_| "the key is out of range")
    };
    vm.on("publicKeyP256", move |_, (key,)| {
        Ok(Bytes::copy_from_slice(&p256(key)?.verifying_key().to_encoded_point(false).as_bytes()[1..]))
    });
    vm.on("signP256", move |_, (key, digest): (_, B256)| {
        let signature: p256::ecdsa::Signature = p256(key)?.sign_prehash(&digest[..])?;
        Ok(signature.normalize_s().unwrap_or(signature).to_vec().into())
    });
    let ed25519 = |key: B256| Ed25519KeyPair::from_seed_unchecked(&key[..]);
    vm.on("publicKeyEd25519", move |_, (key,)| give(B256::from_slice(ed25519(key)?.public_key().as_ref())));
    vm.on("createEd25519Key", move |_, (key,)| give((B256::from_slice(ed25519(key)?.public_key().as_ref()), key)));
    vm.on("signEd25519", move |_, (space, message, key): (Bytes, Bytes, _)| {
        give(Bytes::copy_from_slice(ed25519(key)?.sign(&[space, message].concat()).as_ref()))
    });
    vm.on("verifyEd25519", |_, (signature, space, message, key): (Bytes, Bytes, Bytes, B256)| {
        give(UnparsedPublicKey::new(&ED25519, key).verify(&[space, message].concat(), &signature).is_ok())
    });
}

fn secret(key: U256) -> Result<SecretKey, Stop> {
    require!(!key.is_zero(), "private key cannot be 0");
    SecretKey::from_byte_array(key.to_be_bytes()).map_err(|_| "private key must be less than the curve order".into())
}

fn wallet(key: U256) -> Result<Wallet, Stop> {
    let secret = secret(key)?;
    let derive = || {
        let point = PublicKey::from_secret_key(SECP256K1, &secret).serialize_uncompressed();
        (
            Address::from_raw_public_key(&point[1..]),
            U256::from_be_slice(&point[1..33]),
            U256::from_be_slice(&point[33..]),
            key,
        )
    };
    Ok(WALLETS.with_borrow_mut(|known| known.remember(key, derive)))
}

pub fn address_of(key: U256) -> Result<Address, Stop> {
    Ok(wallet(key)?.0)
}

fn labelled_wallet(cx: &mut Cx, key: U256, label: String) -> Answer {
    label_as(cx, address_of(key)?, label);
    give(wallet(key)?)
}

pub fn sign(key: U256, digest: B256) -> Result<Signature, Stop> {
    let secret = secret(key)?;
    let sign = || {
        let (id, bytes) = SECP256K1.sign_ecdsa_recoverable(Message::from_digest(digest.0), &secret).serialize_compact();
        (i32::from(id) == 1, B256::from_slice(&bytes[..32]), B256::from_slice(&bytes[32..]))
    };
    Ok(SIGNATURES.with_borrow_mut(|known| known.remember((key, digest), sign)))
}

fn sign_with_nonce(key: U256, digest: B256, nonce: U256) -> Result<Signature, Stop> {
    secret(key)?;
    let (_, x, y, _) = wallet(nonce).map_err(|_| "the nonce is 0 or not below the curve order")?;
    let sum = x.mul_mod(key, ORDER).add_mod(digest.into(), ORDER);
    let s = nonce.inv_mod(ORDER).unwrap_or_default().mul_mod(sum, ORDER);
    Ok((y.bit(0) != (s > ORDER >> 1), (x % ORDER).into(), s.min(ORDER - s).into()))
}

pub fn recover(digest: B256, parity: bool, r: B256, s: B256) -> Result<Address, Stop> {
    let signer = revm::precompile::secp256k1::ecrecover(&r.concat_const(s), parity.into(), &digest);
    Ok(Address::from_word(signer.map_err(|_| "the signature is not valid")?))
}

fn remembered(cx: &Cx, signer: Option<Address>) -> Result<U256, Stop> {
    let key = cx.session.cheats.keys.get().zip(signer).and_then(|(keys, signer)| keys.remembered.get(&signer));
    key.copied().ok_or("no one remembered key is the signer's".into())
}

fn derive(phrase: String, path: &str, index: u32, language: String) -> Result<U256, Stop> {
    fn in_language<W: Wordlist>(phrase: &str, path: &str) -> Result<U256, String> {
        // The library's errors may repeat the phrase.
        let mnemonic = Mnemonic::<W>::new_from_phrase(phrase).map_err(|_| "the mnemonic is not valid")?;
        let key = mnemonic.derive_key(path, None).map_err(|_| "the derivation path is not valid")?;
        let key: &coins_bip32::ecdsa::SigningKey = key.as_ref();
        Ok(U256::from_be_slice(&key.to_bytes()))
    }
    let derive = match language.as_str() {
        "english" => in_language::<coins_bip39::English>,
        "chinese_simplified" => in_language::<coins_bip39::ChineseSimplified>,
        "chinese_traditional" => in_language::<coins_bip39::ChineseTraditional>,
        "czech" => in_language::<coins_bip39::Czech>,
        "french" => in_language::<coins_bip39::French>,
        "italian" => in_language::<coins_bip39::Italian>,
        "japanese" => in_language::<coins_bip39::Japanese>,
        "korean" => in_language::<coins_bip39::Korean>,
        "portuguese" => in_language::<coins_bip39::Portuguese>,
        "spanish" => in_language::<coins_bip39::Spanish>,
        _ => return Err(format!("{language:?} is no language of BIP-39").into()),
    };
    let path = format!("{}/{index}", path.trim_end_matches('/'));
    Ok(DERIVED
        .with_borrow_mut(|known| known.remember([phrase.clone(), path.clone(), language], || derive(&phrase, &path)))?)
}

fn remember_derived(cx: &mut Cx, (phrase, path, language, count): (String, String, String, u32)) -> Answer {
    let remember = |index| cx.cheats().remember_key(derive(phrase.clone(), &path, index, language.clone())?);
    give((0..count).map(remember).collect::<Result<Vec<_>, _>>()?)
}

impl Cheats {
    pub(super) fn remember_key(&mut self, key: U256) -> Result<Address, Stop> {
        let address = address_of(key)?;
        self.keys.edit().remembered.insert(address, key);
        Ok(address)
    }

    pub(super) fn only_signer(&self) -> Option<Address> {
        self.keys.get().filter(|keys| keys.remembered.len() == 1)?.remembered.keys().next().copied()
    }
}
