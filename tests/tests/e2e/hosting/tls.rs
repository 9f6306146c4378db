//! The database's URL means what it means to libpq: `psql` tries each one too.

use std::fs;

use jarvig_tests::{Postgres, Server, Studio, run};

use super::try_to_start;

/// Each database but `postgres` and `either` takes one kind of connection.
const ACCESS: &str = "
    host postgres,either all 127.0.0.1/32 scram-sha-256
    hostssl encrypted all 127.0.0.1/32 scram-sha-256
    hostnossl plain all 127.0.0.1/32 scram-sha-256
    hostssl certified all 127.0.0.1/32 cert";

const NEW_KEY: &str = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

fn start() -> Studio {
    let mut studio = Studio::start();
    for database in ["either", "encrypted", "plain", "certified"] {
        studio.postgres.create(database);
    }
    let path = studio.postgres.folder().join("data/pg_hba.conf");
    fs::write(path, ACCESS).expect("a file");
    studio.postgres.restart_with(&[]);
    studio
}

fn openssl(studio: &Studio, words: &str) {
    let mut openssl = studio.postgres.program("openssl");
    run(openssl.args(words.split(' ')), b"").success();
}

/// An authority, which is also what the shortest recipe for a server's certificate gives.
fn make_root(studio: &Studio, file: &str, name: &str) {
    let files = format!("-keyout {file}.key -out {file}.crt");
    openssl(
        studio,
        &format!("req -x509 {NEW_KEY} -subj /CN={name} {files}"),
    );
}

/// A certificate from `root` with no extension, and so of version 1.
fn make_leaf(studio: &Studio, file: &str, name: &str, days: i32) {
    let request = format!("req -new {NEW_KEY} -subj /CN={name} -keyout {file}.key -out request");
    openssl(studio, &request);
    let signer = "-CA root.crt -CAkey root.key -CAcreateserial";
    let sign = format!("x509 -req -in request -days {days} {signer} -out {file}.crt");
    openssl(studio, &sign);
}

/// `place` is `HOST/DATABASE?OPTIONS`, where `~` is PostgreSQL's folder.
fn url(studio: &Studio, place: &str) -> String {
    let (host, rest) = place.split_once('/').expect("a host");
    let rest = rest.replace('~', &studio.postgres.folder().display().to_string());
    studio.postgres.url("").replace("127.0.0.1", host) + &rest
}

/// Each place has the cause of its refusal, or nothing if it works.
#[track_caller]
fn check(studio: &Studio, cases: &[(&str, &str)]) {
    let home = studio.postgres.folder().to_str().expect("UTF-8");
    for (place, cause) in cases {
        let (url, mut psql) = (url(studio, place), studio.postgres.program("psql"));
        let libpq = run(psql.env("HOME", home).args(["-wc", "SELECT", &url]), b"");
        assert_eq!(
            libpq.code == Some(0),
            cause.is_empty(),
            "{place}: {libpq:?}"
        );

        let database = place.split(['/', '?']).nth(1).expect("a database");
        let own = try_to_start(
            &studio
                .objects
                .settings(&url, database)
                .variable("HOME", home),
        );
        assert!(
            own.code == Some(i32::from(!cause.is_empty()))
                && own.stderr.contains(cause)
                && !own.stderr.contains(Postgres::PASSWORD),
            "{place}: {own:?}"
        );
    }
}

#[test]
fn each_sslmode_connects_and_checks_as_in_libpq() {
    let mut studio = start();
    studio.postgres.other_certificate();
    let (stranger, refused) = ("invalid peer certificate", "no pg_hba.conf entry");
    #[rustfmt::skip]
    check(&studio, &[
        ("127.0.0.1/encrypted?sslmode=require", ""),
        ("127.0.0.1/plain?sslmode=require", refused),
        ("127.0.0.1/encrypted?sslmode=require&sslrootcert=~/server.crt", ""),
        ("localhost/encrypted?sslmode=require&sslrootcert=~/other.crt", stranger),
        ("127.0.0.1/encrypted?sslmode=verify-ca&sslrootcert=~/server.crt", ""),
        ("localhost/encrypted?sslmode=verify-ca&sslrootcert=~/other.crt", stranger),
        ("localhost/encrypted?sslmode=verify-ca", "needs a file as sslrootcert"),
        ("localhost/encrypted?sslmode=verify-full&sslrootcert=~/server.crt", ""),
        ("127.0.0.1/encrypted?sslmode=verify-full&sslrootcert=~/server.crt", "not valid for name"),
        ("localhost/encrypted?sslmode=verify-full", stranger),
        ("localhost/encrypted?sslmode=disable", refused),
        ("localhost/encrypted?sslmode=allow", ""),
        ("localhost/plain?sslmode=prefer", ""),
    ]);
    let uses_tls = "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name = 'jarvig-server'";
    let sql = studio.postgres.sql("postgres");
    for (mode, expected) in [("allow", "f"), ("prefer", "t")] {
        sql.await_row(&format!("SELECT 1 WHERE NOT EXISTS ({uses_tls})"));
        let url = url(&studio, &format!("localhost/either?sslmode={mode}"));
        let home = studio.postgres.folder().to_str().unwrap();
        let settings = studio.objects.settings(&url, "either");
        let mut server = Server::with(settings.variable("HOME", home), "empty");
        assert_eq!(sql.run(uses_tls), [expected], "{mode}");
        server.stop();
    }

    let usual = studio.postgres.folder().join(".postgresql");
    fs::create_dir(&usual).unwrap();
    fs::copy(usual.with_file_name("other.crt"), usual.join("root.crt")).unwrap();
    check(&studio, &[("localhost/either?sslmode=require", stranger)]);
    studio.postgres.restart_with(&["ssl=off"]);
    #[rustfmt::skip]
    check(&studio, &[
        ("localhost/either?sslmode=prefer", ""),
        ("localhost/either?sslmode=require", "does not support TLS"),
    ]);
}

#[test]
fn certificates_made_the_usual_ways_work_for_the_database_and_for_its_client() {
    let mut studio = start();
    make_root(&studio, "root", "localhost");
    make_root(&studio, "impostor", "localhost");
    make_leaf(&studio, "server", "127.0.0.1", 1);
    make_leaf(&studio, "expired", "127.0.0.1", -1);
    make_leaf(&studio, "client", "jarvig", 1);
    let stranger = "invalid peer certificate";
    for version in ["1.2", "1.3"] {
        let newest = format!("ssl_max_protocol_version=TLSv{version}");
        (studio.postgres).restart_with(&["ssl_ca_file=../root.crt", &newest]);
        #[rustfmt::skip]
        check(&studio, &[
            ("localhost/encrypted?sslmode=require", ""),
            ("localhost/encrypted?sslmode=verify-ca&sslrootcert=~/root.crt", ""),
            ("localhost/encrypted?sslmode=verify-ca&sslrootcert=~/impostor.crt", stranger),
            ("127.0.0.1/encrypted?sslmode=verify-full&sslrootcert=~/root.crt", ""),
            ("localhost/encrypted?sslmode=verify-full&sslrootcert=~/root.crt", "not valid for name"),
            ("localhost/certified?sslmode=require&sslcert=~/client.crt&sslkey=~/client.key", ""),
            ("localhost/certified?sslmode=require&sslcert=~/client.crt&sslkey=~/client.crt", "no unencrypted private key"),
            ("localhost/certified?sslmode=require", "requires a valid client certificate"),
        ]);
    }

    (studio.postgres).restart_with(&["ssl_cert_file=../root.crt", "ssl_key_file=../root.key"]);
    #[rustfmt::skip]
    check(&studio, &[
        ("localhost/encrypted?sslmode=verify-full&sslrootcert=~/root.crt", ""),
        ("localhost/encrypted?sslmode=verify-full&sslrootcert=~/impostor.crt", stranger),
    ]);
    let expired = [
        "ssl_cert_file=../expired.crt",
        "ssl_key_file=../expired.key",
    ];
    studio.postgres.restart_with(&expired);
    let place = "localhost/encrypted?sslmode=verify-ca&sslrootcert=~/root.crt";
    check(&studio, &[(place, "Expired")]);
}

#[test]
fn with_no_sslmode_a_certificate_is_checked_with_its_name() {
    let studio = start();
    let start = |place| try_to_start(&studio.objects.settings(&url(&studio, place), "either"));
    start("localhost/either?sslrootcert=~/server.crt").success();
    start("127.0.0.1/either?sslrootcert=~/server.crt").failure(1, "not valid for name");
}

#[test]
fn a_listed_certificate_that_is_no_authority_vouches_for_no_other() {
    let mut studio = start();
    let pinned =
        "-subj /CN=pinned -addext basicConstraints=CA:FALSE -keyout root.key -out root.crt";
    openssl(&studio, &format!("req -x509 {NEW_KEY} {pinned}"));
    make_leaf(&studio, "server", "localhost", 1);
    studio.postgres.restart_with(&[]);
    check(
        &studio,
        &[(
            "localhost/encrypted?sslmode=verify-ca&sslrootcert=~/root.crt",
            "invalid peer certificate",
        )],
    );
}
