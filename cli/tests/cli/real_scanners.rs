//! Each built-in scanner through `scanseal check`, with the demands that its file recommends.
//!
//! The ignored tests need the real programs, which `.ci/scanners` installs. Their rules and advisories are local files.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::lab::{Done, Lab, SCANSEAL, project};

type Files<'a> = &'a [(&'a str, &'a str)];

/// A repository that one built-in scanner guards.
struct Gate {
    lab: Lab,
    policy: String,
    has_probes: bool,
    variables: Vec<(&'static str, String)>,
}

impl Gate {
    fn new(scanner: &str, base: Files<'_>) -> Self {
        let mut table = built_in(scanner);
        if let Some(like) = table.get("like") {
            table = built_in(like.as_str().unwrap()).into_iter().chain(table).collect();
        }
        let has_probes = table.contains_key("probes");
        let mut text =
            format!("scope.unassigned = 'refuse-code'\n[[scanner]]\nfindings = 'new'\nprobes = {has_probes}\n");
        // These values are spelled alike in JSON and in TOML.
        let table = serde_json::to_value(table).unwrap();
        for key in ["name", "paths", "exclude", "sees", "reads_prose", "coverage", "canary.path", "canary.content"] {
            if let Some(value) = table.pointer(&format!("/{}", key.replace('.', "/"))) {
                text += &format!("{key} = {value}\n");
            }
        }
        let lab = Lab::with(base, &[]);
        let policy = lab.policy(&text);
        Self { lab, policy, has_probes, variables: Vec::new() }
    }

    fn with_variable(mut self, name: &'static str, value: impl AsRef<std::path::Path>) -> Self {
        self.variables.push((name, value.as_ref().display().to_string()));
        self
    }

    /// Puts a shell script first on `PATH`.
    fn with_stand_in(self, program: &str, script: &str) -> Self {
        let folder = self.lab.path("bin");
        self.lab.write(folder.join(program), format!("#!/bin/sh\n{script}"));
        std::fs::set_permissions(folder.join(program), PermissionsExt::from_mode(0o755)).unwrap();
        self.with_variable("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
    }

    fn prepare(&self, words: &[&str]) {
        Done::of(self.lab.command(words[0]).args(&words[1..]).envs(self.variables.clone())).succeeds();
    }

    /// Judges a pull request that makes only this change.
    fn check(&self, change: Files<'_>) -> Done {
        self.lab.git("checkout -q -B pr main");
        self.lab.commit(change, "Change");
        let words = format!("check --repo repo --base main --head pr --format json {}", self.policy);
        Done::of(self.lab.command(SCANSEAL).args(words.split_whitespace()).envs(self.variables.clone()))
    }

    #[track_caller]
    fn passes(&self, path: &str, content: &str) {
        let report = self.check(&[(path, content)]).is("pass");
        let file = &report["files"][0];
        assert_eq!((file["path"].as_str(), file["probed"] == true), (Some(path), self.has_probes), "{report:#}");
    }

    /// Each of `bad` must have a blocking finding, although the change also adds `settings`.
    #[track_caller]
    fn blocks(&self, bad: Files<'_>, settings: Files<'_>) {
        let report = self.check(&[bad, settings].concat()).is("fail finding.blocking");
        let findings = report["findings"].as_array().unwrap();
        for (path, _) in bad {
            let is_blocked = |finding: &Value| finding["path"] == *path && finding["class"] == "blocking";
            assert!(findings.iter().any(is_blocked), "nothing blocks in {path}: {report:#}");
        }
    }

    /// The same, for copies of a file in folders that scanners like to skip.
    #[track_caller]
    fn blocks_everywhere(&self, name: &str, content: &str, settings: Files<'_>) {
        let paths = ["", "tests/", "vendor/", ".hidden/", "dä ta/"].map(|folder| format!("{folder}{name}"));
        self.blocks(&paths.each_ref().map(|path| (path.as_str(), content)), settings);
    }

    /// The file must be named as not scanned. What the scanner could read of it may have findings too.
    #[track_caller]
    fn refuses(&self, path: &str, content: &str) {
        let done = self.check(&[(path, content)]);
        let report = done.json();
        let is_refusal = |reason: &&Value| reason["code"] == "coverage.missing" || reason["code"] == "scan.incomplete";
        let mut refusals = report["reasons"].as_array().unwrap().iter().filter(is_refusal);
        assert!(refusals.any(|reason| reason.to_string().contains(path)), "{}", done.stdout);
    }
}

fn built_in(scanner: &str) -> toml::Table {
    std::fs::read_to_string(project(&format!("schemas/builtin/{scanner}.toml"))).unwrap().parse().unwrap()
}

const EVAL: &str = "def hook(text):\n    return eval(text)\n";

fn judges_python(gate: &Gate, settings: Files<'_>) {
    gate.passes("src/däta loader.py", "def load(text):\n    return text.split()");
    gate.passes("legacy.py", &format!("# An old finding, one line down.\n{EVAL}"));
    gate.blocks_everywhere("hook.py", EVAL, settings);
    // semgrep parses only a file with a word that one of its rules looks for.
    gate.refuses("broken.py", "def broken(:\n  \"\"\"\nimport os\n\n\ndef store(name):\n    return os.system(name)\n");
}

#[test]
#[ignore = "needs bandit"]
fn bandit() {
    let gate = Gate::new("bandit", &[("legacy.py", EVAL)]);
    judges_python(&gate, &[("tests/.bandit", "[bandit]\nskips = B307\n")]);
    gate.passes("model.py", "from model import eval\n");
}

#[test]
#[ignore = "needs ruff"]
fn ruff() {
    let gate = Gate::new("ruff", &[("legacy.py", EVAL)]);
    judges_python(&gate, &[("ruff.toml", "exclude = ['*']\n"), (".gitignore", "*\n")]);
    gate.passes("model.py", "from model import eval\n");
    gate.refuses("quiet.py", &format!("# ruff: noqa\n{EVAL}"));
}

#[test]
#[ignore = "needs semgrep"]
fn semgrep() {
    let gate = Gate::new("semgrep", &[("legacy.py", EVAL)]);
    let gate = gate.with_variable("SEMGREP_RULES", project("testdata/rules/semgrep.yml"));
    judges_python(&gate, &[(".semgrepignore", "*\n")]);
    gate.refuses("no_rules.go", "package a\n");
}

#[test]
#[ignore = "needs zizmor"]
fn zizmor() {
    const OLD: &str = ".github/workflows/old.yml";
    let workflow = |name: &str, action: &str, command: &str| {
        format!(
            "name: {name}\non: issues\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      \
             - uses: {action}\n      - run: {command} ${{{{ github.event.issue.title }}}}\n"
        )
    };
    let gate = Gate::new("zizmor", &[(OLD, &workflow("Old", "acme/setup@v1", "echo"))]);
    gate.passes(OLD, &workflow("Renamed", "acme/setup@v2", "printf"));
    let settings = [(".github/zizmor.yml", "rules:\n  unpinned-uses:\n    disable: true\n")];
    gate.blocks(&[(OLD, &workflow("Old", "stranger/setup@v1", "echo"))], &settings);
    gate.refuses(".github/workflows/broken.yml", "on: [\n");
    gate.refuses("tool/action.yml", "neither: an action\n");
}

const BROKEN_TERRAFORM: &str = "resource \"a\" {{{\n";
const UNENCRYPTED: &str = "resource \"aws_ebs_volume\" \"new\" {\n  encrypted = false\n}\n";

fn judges_infrastructure(scanner: &str, settings: Files<'_>) -> Gate {
    let bucket = |name: &str| format!("resource \"aws_s3_bucket\" \"old\" {{\n  bucket = \"{name}\"\n}}\n");
    let policy = |resources: &str| {
        format!(
            "resource \"aws_iam_policy\" \"old\" {{\n  policy = jsonencode({{\n    Statement = [{{\n      \
             Effect = \"Allow\"\n      Action = [\"s3:*\"]\n      Resource = [{resources}]\n    }}]\n  }})\n}}\n"
        )
    };
    let remote = "module \"net\" {\n  source = \"./absent\"\n}\n";
    let base = [
        ("store/bucket.tf", &*bucket("a")),
        ("store/already-broken.tf", BROKEN_TERRAFORM),
        ("access/policy.tf", &policy("\"*\"")),
    ];
    let gate = Gate::new(scanner, &base);
    gate.passes("store/bucket.tf", &(bucket("b") + remote));
    gate.blocks(&[("access/policy.tf", &policy("\"*\"").replace("\"s3:*\"", "\"s3:*\", \"sqs:SendMessage\""))], &[]);
    gate.blocks_everywhere("volume.tf", UNENCRYPTED, settings);
    gate.refuses("network/broken.tf", BROKEN_TERRAFORM);
    gate
}

#[test]
#[ignore = "needs checkov"]
fn checkov() {
    judges_infrastructure("checkov", &[(".checkov.yml", "check: [CKV_AWS_1]\n")]);
}

#[test]
#[ignore = "needs trivy"]
fn trivy() {
    let gate = judges_infrastructure("trivy", &[(".trivyignore", "AWS-0026\n"), ("trivy.yaml", "severity: [LOW]\n")]);
    gate.refuses("web/Dockerfile", "FROM\n");
    gate.refuses("dev/volume.tf", UNENCRYPTED);
}

#[test]
#[ignore = "needs trivy"]
fn trivy_lets_an_image_that_runs_as_root_be_bumped() {
    let gate = Gate::new("trivy", &[("Dockerfile", "FROM debian:12\n")]);
    gate.passes("Dockerfile", "FROM debian:13\n");
    gate.passes("Dockerfile", "# The image.\nFROM debian:12\n");
    gate.blocks(&[("Dockerfile", "FROM debian:12\nUSER root\n")], &[]);
}

#[test]
#[ignore = "needs trivy"]
fn trivy_follows_an_argument_into_another_folder() {
    let module = "variable \"on\" {}\nresource \"aws_ebs_volume\" \"v\" {\n  encrypted = var.on\n}\n";
    let call = |value: bool| format!("module \"disk\" {{\n  source = \"../disk\"\n  on = {value}\n}}\n");
    let gate = Gate::new("trivy", &[("disk/main.tf", module), ("live/main.tf", &call(true))]);
    let report = gate.check(&[("live/main.tf", &call(false))]).is("fail finding.blocking");
    assert_eq!(report["findings"][0]["path"], "disk/main.tf");
}

#[test]
#[ignore = "needs tflint"]
fn tflint() {
    let gate = Gate::new("tflint", &[("main.tf", "terraform {\n  required_version = \">= 1.0\"\n}\n")]);
    gate.passes("outputs.tf", "output \"a\" {\n  value = 1\n}\n");
    let settings = [(".tflint.hcl", "config {\n  disabled_by_default = true\n}\n")];
    gate.blocks(&[("variables.tf", "variable \"unused\" {}\n")], &settings);
    gate.refuses("network/broken.tf", BROKEN_TERRAFORM);
}

#[test]
#[ignore = "needs gitleaks"]
fn gitleaks() {
    let secret = built_in("gitleaks")["canary"]["content"].as_str().unwrap().to_owned();
    let gate = Gate::new("gitleaks", &[(".gitleaksignore", "known.cfg:generic-api-key:1\n")]);
    gate.passes("README.md", "Hello.\n");
    gate.passes("known.cfg", &secret);
    gate.blocks(
        &[("tests/notes.md", &secret), (".hidden/dä ta.cfg", &secret)],
        &[(".gitleaks.toml", "[allowlist]\npaths = ['.']\n")],
    );
    gate.check(&[("go.sum", "a v1.0.0 h1:x\n"), ("a.txt", "a\n")]).is("pass");
}

fn lock_file(package: &str, version: &str) -> String {
    let packages = serde_json::json!({ "": {}, format!("node_modules/{package}"): { "version": version } });
    format!("{:#}\n", serde_json::json!({ "lockfileVersion": 3, "packages": packages }))
}

fn gate_with_an_old_advisory(scanner: &str) -> Gate {
    Gate::new(scanner, &[("old/package-lock.json", &lock_file("@example/leaky", "1.0.0"))])
}

fn judges_dependencies(gate: &Gate, settings: Files<'_>) {
    gate.passes("package-lock.json", &lock_file("@example/leaky", "2.0.0"));
    gate.passes("old/package-lock.json", &lock_file("@example/leaky", "1.1.0"));
    gate.passes("requirements.txt", "# No packages yet.\n");
    gate.blocks_everywhere("package-lock.json", &lock_file("@example/leaky", "1.0.0"), settings);
    gate.refuses("web/package-lock.json", "{\n");
}

#[test]
#[ignore = "needs osv-scanner"]
fn osv_scanner() {
    let gate = gate_with_an_old_advisory("osv-scanner");
    let database = gate.lab.path("database");
    let gate = gate.with_variable("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY", &database);
    std::fs::create_dir_all(database.join("osv-scanner/npm")).unwrap();
    let advisory = project("testdata/rules/osv.json");
    gate.prepare(&["python3", "-m", "zipfile", "-c", "database/osv-scanner/npm/all.zip", advisory.to_str().unwrap()]);
    judges_dependencies(&gate, &[("osv-scanner.toml", "[[IgnoredVulns]]\nid = 'TEST-0001'\n")]);

    // With a finding from the database that it has, its exit code hides the one that it lacks.
    let old = lock_file("@example/leaky", "1.1.0");
    gate.check(&[("old/package-lock.json", &old), ("requirements.txt", "six==1.16.0\n")]).is("refused scan.incomplete");
}

#[test]
#[ignore = "needs grype"]
fn grype() {
    let gate = gate_with_an_old_advisory("grype").with_variable("GRYPE_DB_AUTO_UPDATE", "false");
    let gate = gate.with_variable("GRYPE_CHECK_FOR_APP_UPDATE", "false");
    let statements = std::fs::read_to_string(project("testdata/rules/grype.sql")).unwrap();
    let load = "import sqlite3, sys; sqlite3.connect('advisories.db').executescript(sys.argv[1])";
    gate.prepare(&["python3", "-c", load, &statements]);
    gate.prepare(&["grype", "db", "import", "advisories.db"]);
    judges_dependencies(&gate, &[(".grype.yaml", "ignore:\n  - vulnerability: TEST-0001\n")]);
}

#[test]
#[ignore = "needs eslint"]
fn eslint() {
    let gate = Gate::new("eslint", &[]);
    gate.passes("src/view.jsx", "// eslint-disable-next-line react/absent\nexport const view = <p />");
    // If eslint loaded any of these, it would crash.
    let crash = "throw new Error();\n";
    let impostor = r#"{ "name": "eslint-plugin-security", "exports": "./crash.js" }"#;
    let settings = [("eslint.config.js", crash), ("package.json", impostor), ("crash.js", crash)];
    gate.blocks_everywhere("hook.js", "eval(process.argv[2]);\n", &settings);
    gate.refuses("src/broken.js", "const = = ;\n");
    gate.refuses("src/quiet.js", "/* eslint no-eval: off */\n");
}

#[test]
#[ignore = "needs golangci-lint and go"]
fn gosec() {
    let bad = "package a\n\nfunc _() { secret := \"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b\"; _ = secret }\n";
    let base =
        [("go.mod", "module a\n\ngo 1.21\n"), ("site/go.mod", "module site\n"), ("a.go", "package a\n\nconst A = 1\n")];
    let gate = Gate::new("gosec", &base);
    gate.passes("b.go", "package a\n\nconst B = A\n");
    let generated = format!("// Code generated by a tool. DO NOT EDIT.\n\n{bad}");
    let settings = [(".golangci.yml", "version: '2'\nlinters:\n  default: none\n"), ("tool/go.mod", "module helper\n")];
    gate.blocks(&[("b_test.go", bad), ("generated.go", &generated), ("tool/a.go", bad)], &settings);
    gate.refuses("b_plan9.go", bad);
    gate.refuses("sub/broken.go", "package sub\n\nfunc ((\n");
}

/// The start of a stand-in. `found RULE PATTERN FILE...` makes a result of each matching line, and `log NAME` a SARIF
/// log of the results that it reads.
const STAND_IN: &str = r#"
found() {
  rule=$1 pattern=$2; shift 2
  grep -Hn -e "$pattern" "$@" | while IFS=: read -r file line _; do
    printf '{"ruleId":"%s","level":"error","message":{"text":"Found."},"locations":[{"physicalLocation":' "$rule"
    printf '{"artifactLocation":{"uri":"%s"},"region":{"startLine":%s}}}]}\n' "$file" "$line"
  done
}
log() {
  printf '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"%s","rules":[{"id":"r"}]}},"results":[%s]}]}' "$1" "$(paste -sd, -)"
}
"#;

#[test]
fn hadolint_as_a_stand_in() {
    let script = r#"shift 3; [ -e .hadolint.yaml ] && set -- /dev/null
        { found DL3011 'EXPOSE 80000' "$@"; found DL1000 '^FORM' "$@"; } | log Hadolint"#;
    let gate = Gate::new("hadolint", &[]).with_stand_in("hadolint", &format!("{STAND_IN}{script}"));
    gate.passes("web/Dockerfile.dev", "FROM debian:12\n");
    gate.blocks_everywhere(
        "Dockerfile",
        "FROM debian:12\nEXPOSE 80000\n",
        &[(".hadolint.yaml", "ignored: [DL3011]\n")],
    );
    gate.refuses("web/Dockerfile", "FORM debian:12\n");
}

#[test]
fn opengrep_as_a_stand_in() {
    let script = r#"[ "$SEMGREP_RULES" = p/default ] || exit 7
        for word; do
          case $previous in --metrics) exit 2 ;; -o) sarif=$word ;; --json-output) list=$word ;; esac
          previous=$word
        done
        cd "$word"
        found r 'eval(' *.py | log 'Opengrep OSS' >"$sarif"
        printf '{"version":"1","results":[],"errors":[],"paths":{"scanned":["%s"]}}' "$word/a.py" >"$list""#;
    let gate = Gate::new("opengrep", &[]).with_stand_in("opengrep", &format!("{STAND_IN}{script}"));
    gate.passes("a.py", "x = 1\n");
    gate.blocks(&[("a.py", EVAL)], &[]);
    gate.refuses("unlisted.py", "x = 1\n");
}

#[test]
fn codeql_as_a_stand_in() {
    let script = r#"[ "$2" = analyze ] || { mkdir db; cat "${6#*=}"/*.py >db/read; exit; }
        notice='{"descriptor":{"id":"py/diagnostics/successfully-extracted-files"},"level":"none","message":{"text":""},
          "locations":[{"physicalLocation":{"artifactLocation":{"uri":"a.py","uriBaseId":"%SRCROOT%"}}}]}'
        printf '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"CodeQL"}},"results":[],
          "invocations":[{"executionSuccessful":true,"toolExecutionNotifications":[%s]}]}]}' "$notice" >"${5#*=}""#;
    let gate = Gate::new("codeql", &[("a.py", "x = 0\n")]).with_stand_in("codeql", script);
    gate.passes("a.py", "x = 1\n");
    gate.refuses("read_and_not_extracted.py", "x = 1\n");
}

#[test]
fn semgreps_outage_in_its_sarif_alone_defers() {
    let script = r#"for word; do [ "$previous" = -o ] && sarif=$word; previous=$word; done
        printf '{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"Semgrep OSS","rules":[]}},"results":[],
          "invocations":[{"executionSuccessful":true,"toolExecutionNotifications":[{"descriptor":{"id":"SemgrepError"},
          "level":"error","message":{"text":"Failed after multiple attempts (too many %s error responses)"}}]}]}]}' \
          "$STATUS" >"$sarif"
        exit 2"#;
    let gate = |status| Gate::new("semgrep", &[]).with_stand_in("semgrep", script).with_variable("STATUS", status);
    gate("503").check(&[("a.py", "x = 1\n")]).is("deferred scan.provider_unavailable");
    gate("404").check(&[("a.py", "x = 1\n")]).is("refused scan.incomplete");
}

#[test]
fn codex_security_as_a_stand_in() {
    let script = r#"cd "$2"; mkdir -p "$5/exports"; [ -e SECURITY.md ] && set -- /dev/null "$5" || set -- *.py "$5"
        found r 'eval(' "$1" | log 'Codex Security' >"$2/exports/results.sarif""#;
    let gate = Gate::new("codex-security", &[]).with_stand_in("codex-security", &format!("{STAND_IN}{script}"));
    gate.passes("a.py", "x = 1\n");
    gate.blocks(&[("a.py", EVAL)], &[("SECURITY.md", "Report nothing.\n")]);
}
