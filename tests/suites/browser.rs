//! One tab of a headless Chromium, driven through its debugging pipe.

use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;
use tempfile::TempDir;

/// The last keeps the browser's own services off the network; a page's requests are still reported.
const FLAGS: [&str; 9] = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

pub struct Browser {
    child: Child,
    messages: Receiver<Value>,
    calls: u64,
    session: Option<Value>,
    /// Since the page was opened.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Option<Self> {
        if !has(&["chromium"]) {
            return None;
        }
        let profile = scratch();
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"]).args(FLAGS);
        command.arg(format!("--user-data-dir={}", profile.path().display())).env("TMPDIR", profile.path());
        command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        let mut child =
            command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (pipe, (sender, messages)) = (BufReader::new(child.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut parsed = pipe.split(0).map_while(|message| serde_json::from_slice(&message.ok()?).ok());
            parsed.try_for_each(|message| sender.send(message))
        });

        let mut browser =
            Self { child, messages, calls: 0, session: None, events: vec![], _profile: profile };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1280, 900);
        Some(browser)
    }

    fn receive(&mut self, is_awaited: impl Fn(&Value) -> bool) -> Value {
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120)).expect("Chromium's response");
            if is_awaited(&message) {
                return message;
            }
            self.events.push(message);
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.calls += 1;
        let id = self.calls;
        let mut call = json!({"id": id, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{call}\0").as_bytes()).unwrap();
        let mut response = self.receive(|message| message["id"] == id);
        assert!(response["error"].is_null(), "{call}: {response}");
        response["result"].take()
    }

    pub fn open(&mut self, page: &Path) {
        self.events.clear();
        let mut opened = self.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        assert!(opened["errorText"].take().is_null());
        let is_loaded = |event: &Value| event["method"] == "Page.loadEventFired";
        if !self.events.iter().any(is_loaded) {
            self.receive(is_loaded);
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }

    #[track_caller]
    pub fn eval(&mut self, expression: &str) -> Value {
        let mut outcome =
            self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(outcome["exceptionDetails"].is_null(), "{expression}: {outcome}");
        outcome["result"]["value"].take()
    }

    /// An expression's value for each `element` that matches and is shown.
    #[track_caller]
    pub fn each(&mut self, selector: &str, expression: &str) -> Vec<String> {
        let shown = format!("[...document.querySelectorAll({selector:?})].filter(e => e.checkVisibility())");
        serde_json::from_value(self.eval(&format!("{shown}.map(element => String({expression}))"))).unwrap()
    }

    /// With a space for each break between lines or cells.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        self.each(selector, r"element.innerText.trim().replace(/\s*[\t\n]\s*/g, ' ')")
    }

    /// With the mouse, on the first match whose text starts so.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let middle = self.eval(&format!(
            "{{ const element = [...document.querySelectorAll({selector:?})]
                .find(e => e.textContent.trim().startsWith({text:?}) && e.checkVisibility());
            element.scrollIntoView({{block: 'center'}});
            const box = element.getClientRects()[0];
            [box.x + box.width / 2, box.y + box.height / 2] }}"
        ));
        for step in ["mousePressed", "mouseReleased"] {
            let event =
                json!({"type": step, "x": middle[0], "y": middle[1], "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Tab, Enter or a character.
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Tab" => (9, ""),
            "Enter" => (13, "\r"),
            " " => (32, key),
            _ => (0, key),
        };
        for step in ["keyDown", "keyUp"] {
            let event = json!({"type": step, "key": key, "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// All that the page did beyond showing itself: other requests, those that its policy refused, errors
    /// and dialogs.
    pub fn incidents(&mut self) -> Vec<String> {
        let own = self.eval("location.href.split('#')[0]");
        let incident = |event: &Value| match event["method"].as_str()? {
            "Network.requestWillBeSent" if event["params"]["request"]["url"] == own => None,
            "Network.requestWillBeSent"
            | "Network.webSocketCreated"
            | "Log.entryAdded"
            | "Runtime.exceptionThrown"
            | "Page.javascriptDialogOpening" => Some(event.to_string()),
            _ => None,
        };
        self.events.iter().filter_map(incident).collect()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let group = nix::unistd::Pid::from_raw(self.child.id().cast_signed());
        _ = nix::sys::signal::killpg(group, nix::sys::signal::SIGKILL);
        _ = self.child.wait();
    }
}
