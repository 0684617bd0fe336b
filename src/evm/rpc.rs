//! JSON-RPC over HTTP. No error holds the URL, which often has a key in it.

use std::{
    sync::{Mutex, OnceLock},
    time::Duration,
};

use alloy_primitives::map::HashMap;
use reqwest::blocking::Client;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{interrupt, project::solc::install_tls_provider};

const TIMEOUT: Duration = Duration::from_secs(45);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How often a server that says it is busy is asked, with a pause that doubles.
const ATTEMPTS: u32 = 7;
const FIRST_PAUSE: Duration = Duration::from_millis(250);

pub struct Endpoint {
    url: String,
    client: Client,
    /// Every answer is kept, so that all runs see one chain: "latest" too is asked for once.
    answers: Mutex<HashMap<String, Result<Value, String>>>,
    /// Why it could not be reached. It is not tried again, or each of many runs would wait for it.
    down: OnceLock<String>,
}

impl Endpoint {
    pub(super) fn new(url: &str) -> Result<Self, String> {
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err("scx reaches RPC endpoints only over HTTP".to_owned());
        }
        install_tls_provider();
        let client = Client::builder().timeout(TIMEOUT).connect_timeout(CONNECT_TIMEOUT).build().map_err(describe)?;
        Ok(Self { url: url.to_owned(), client, answers: Mutex::default(), down: OnceLock::new() })
    }

    /// The result of a method that only reads.
    pub fn request<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, String> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
        let answers = || self.answers.lock().expect("no panic while caching");
        let known = answers().get(&body).cloned();
        let answer = known.unwrap_or_else(|| {
            let answer = self.send(&body);
            answers().entry(body).or_insert(answer).clone()
        });
        let typed = |value| serde_json::from_value(value).map_err(|_| "the answer is not what it should be".to_owned());
        answer.and_then(typed).map_err(|why| format!("the RPC request {method} failed: {why}"))
    }

    fn send(&self, body: &str) -> Result<Value, String> {
        let mut failure = String::new();
        for attempt in 0..ATTEMPTS {
            if let Some(why) = self.down.get() {
                return Err(why.clone());
            }
            if attempt > 0 {
                interrupt::check().map_err(|error| error.to_string())?;
                std::thread::sleep(FIRST_PAUSE * (1 << (attempt - 1)));
            }
            let request = self.client.post(&self.url).header("content-type", "application/json").body(body.to_owned());
            let response = request.send().map_err(|error| self.down.get_or_init(|| describe(error)).clone())?;
            let status = response.status();
            let mut answer: Value = response.json().unwrap_or_default();
            if let Some(result) = answer.get_mut("result") {
                return Ok(result.take());
            }
            // The server's own words are left out: some repeat the key.
            let code = answer["error"]["code"].as_i64();
            failure = code.map_or_else(|| format!("HTTP status {status}"), |code| format!("error code {code}"));
            if !matches!(status.as_u16(), 429 | 502..=504) && !matches!(code, Some(429 | -32005)) {
                return Err(failure);
            }
        }
        Err(self.down.get_or_init(|| failure).clone())
    }
}

fn describe(error: reqwest::Error) -> String {
    match error {
        _ if error.is_timeout() => "the endpoint did not answer in time".to_owned(),
        _ if error.is_connect() => "cannot connect to the endpoint".to_owned(),
        _ => error.without_url().to_string(),
    }
}
