//! Against GNOME's Secret Service, on a session bus of its own.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::*;

const INSIDE: &str = "PIPEWRIGHT_OWN_BUS";
/// It starts no services, so nobody can be prompted.
const BUS: &str = r#"<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

#[test]
fn a_real_keychain_keeps_secrets_and_says_when_it_is_locked() {
    if std::env::var_os(INSIDE).is_some() {
        return on_own_bus();
    }
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("bus.conf"), BUS).unwrap();
    let mut again = Command::new("dbus-run-session");
    again.args(["--config-file=bus.conf", "--"]).arg(std::env::current_exe().unwrap()).arg("a_real_keychain");
    again.current_dir(&home).env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env(INSIDE, "yes");
    let ended = again.env("HOME", home.path()).env("XDG_RUNTIME_DIR", home.path()).output().unwrap();
    let said = String::from_utf8_lossy(&ended.stdout);
    assert!(said.contains("1 passed"), "{said}{}", String::from_utf8_lossy(&ended.stderr));
}

fn tell_service(method: &str, arguments: &[&str]) -> bool {
    let mut call = Command::new("dbus-send");
    call.args(["--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"]);
    call.arg(format!("org.freedesktop.Secret.Service.{method}")).args(arguments).output().unwrap().status.success()
}

fn on_own_bus() {
    let mut daemon = Command::new("gnome-keyring-daemon");
    daemon.args(["--foreground", "--unlock", "--components=secrets"]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut daemon = daemon.stderr(Stdio::null()).spawn().expect("run `scripts/setup.sh keychain`");
    daemon.stdin.take().unwrap().write_all(b"a password").unwrap();
    let checked = std::panic::catch_unwind(|| {
        let mut tries = (0..1_200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
        assert!(tries.any(|_| tell_service("ReadAlias", &["string:default"])), "the service never came up");
        use_and_lock();
    });
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    checked.unwrap();
}

fn use_and_lock() {
    let read = |account| SystemKeychain.read(account).map(|found| found.map(|it| it.expose_secret().to_string()));
    assert_eq!((SystemKeychain.answers(), read("Test/A")), (true, Ok(None)));
    for secret in ["nøkkel\n2".into(), "long".repeat(16_000)] {
        assert!(SystemKeychain.write("Test/A", &secret.as_str().into()));
        assert!(read("Test/A") == Ok(Some(secret)) && read("Test/a") == Ok(None));
    }
    assert!(SystemKeychain.write("Test/B", &"b".into()));
    assert!(SystemKeychain.delete("Test/A") && SystemKeychain.delete("Test/A"));
    assert_eq!(read("Test/A"), Ok(None));

    assert!(tell_service("Lock", &["array:objpath:/org/freedesktop/secrets/collection/login"]));
    assert_eq!((read("Test/B"), SystemKeychain.delete("Test/B")), (Err(Locked), false));
    assert!(!SystemKeychain.write("Test/C", &"c".into()));
}
