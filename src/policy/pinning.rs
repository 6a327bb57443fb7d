//! Whether a command that downloads what it runs names an exact version of it.

use crate::model::wildcards::{is_digest, split_version};

/// A program that downloads a package and starts it. Its lists are words with spaces between them.
pub struct Runner {
    /// The programs, and the subcommand.
    programs: &'static str,
    subcommand: &'static [&'static str],
    registry: &'static Registry,
}

struct Registry {
    is_exact: fn(&str) -> bool,
    /// How to write an exact version.
    form: &'static str,
    /// The options that take no value.
    switches: &'static str,
    /// Those whose value is no package.
    valued: &'static str,
    /// Those that name the package, so that the first other word is only a program in it.
    naming: &'static str,
    /// Those that name a further package.
    adding: &'static str,
}

const NPM: Registry = Registry {
    is_exact: |package| {
        is_local(package)
            || is_commit(package)
            || split_version(package)
                .1
                .is_some_and(|it| semver::Version::parse(it.trim_start_matches(['v', '='])).is_ok())
    },
    form: "NAME@1.2.3",
    switches: "-y --yes --no --no-install -q --quiet -s --silent --bun --offline --prefer-offline --prefer-online --ignore-scripts",
    valued: "--registry --cache --prefix --loglevel --node-options --userconfig -c --call -w --workspace",
    naming: "-p --package",
    adding: "",
};

const PYTHON: Registry = Registry {
    is_exact: |package| {
        let version = package.split_once("==").or(package.split_once('@')).map(|(_, version)| version);
        is_local(package) || is_commit(package) || version.is_some_and(is_number)
    },
    form: "NAME==1.2.3",
    switches: "-q --quiet -v --verbose -n --no-cache --isolated --offline --refresh --native-tls --no-progress --no-config",
    valued: "-p --python -i --index --index-url --default-index --extra-index-url --directory --project --env-file --cache-dir --prerelease --exclude-newer",
    naming: "--from --spec",
    adding: "-w --with",
};

const IMAGES: Registry = Registry {
    is_exact: |image| match image.split_once('@') {
        Some((_, digest)) => is_digest(digest),
        None => image
            .rsplit_once(':')
            .is_some_and(|(_, tag)| is_number(tag.trim_start_matches('v')) && tag.matches('.').count() >= 2),
    },
    form: "IMAGE:1.2.3 or IMAGE@sha256:…",
    switches: "-i -t -it -ti -d -q -P --interactive --tty --detach --quiet --rm --init --read-only --privileged --no-healthcheck",
    valued: "-e --env --env-file -v --volume --mount --name --network --net -p --publish -w --workdir -u --user --entrypoint --platform --pull -l --label -m --memory --cpus --add-host --cap-add --cap-drop --security-opt --tmpfs -h --hostname --dns --device --gpus --ipc --shm-size --pids-limit --userns --ulimit --log-driver",
    naming: "",
    adding: "",
};

/// They also run the project's own files, which need no version.
const MODULES: Registry = Registry {
    is_exact: |module| {
        let is_remote =
            module.contains([':', '@']) || module.split_once('/').is_some_and(|(host, _)| host.contains('.'));
        let version = split_version(module).1.and_then(|it| it.split('/').next());
        is_local(module)
            || !is_remote
            || version.is_some_and(|it| semver::Version::parse(it.trim_start_matches('v')).is_ok())
    },
    form: "NAME@1.2.3",
    switches: "-A -N -R -W -E -S -q --quiet --allow-all --allow-net --allow-read --allow-write --allow-env --allow-run --allow-sys",
    valued: "-c --config -C -tags",
    naming: "",
    adding: "",
};

const RUNNERS: &[Runner] = &[
    Runner { programs: "npx bunx pnpx", subcommand: &[], registry: &NPM },
    Runner { programs: "pnpm yarn", subcommand: &["dlx"], registry: &NPM },
    Runner { programs: "npm", subcommand: &["exec"], registry: &NPM },
    Runner { programs: "npm bun", subcommand: &["x"], registry: &NPM },
    Runner { programs: "uvx", subcommand: &[], registry: &PYTHON },
    Runner { programs: "uv", subcommand: &["tool", "run"], registry: &PYTHON },
    Runner { programs: "pipx", subcommand: &["run"], registry: &PYTHON },
    Runner { programs: "docker podman nerdctl", subcommand: &["run"], registry: &IMAGES },
    Runner { programs: "deno go", subcommand: &["run"], registry: &MODULES },
];

/// The runner in this command line that gets a package without an exact version. It may stand behind another program,
/// such as `env` or `cmd /c`, or in a shell's script.
pub fn unpinned(words: &[&str]) -> Option<&'static Runner> {
    let Some((at, runner, rest)) =
        (0..words.len()).find_map(|at| RUNNERS.iter().find_map(|it| Some((at, it, it.arguments(&words[at..])?))))
    else {
        return in_scripts(words);
    };
    in_scripts(&words[..at])
        .or_else(|| (!runner.registry.packages(rest).into_iter().all(runner.registry.is_exact)).then_some(runner))
}

fn in_scripts(words: &[&str]) -> Option<&'static Runner> {
    let scripts = words.iter().filter(|word| word.contains(char::is_whitespace));
    let mut commands = scripts.flat_map(|script| script.split([';', '&', '|', '\n', '(', ')', '`']));
    commands.find_map(|command| {
        unpinned(&Vec::from_iter(command.split_whitespace().map(|it| it.trim_matches(['"', '\'']))))
    })
}

impl Runner {
    pub fn form(&self) -> &'static str {
        self.registry.form
    }

    /// What follows the subcommand, if `words` start this runner. Options may stand before that.
    fn arguments<'a>(&self, words: &'a [&'a str]) -> Option<&'a [&'a str]> {
        let (program, rest) = words.split_first()?;
        let name = program.rsplit(['/', '\\']).next()?.to_lowercase();
        has(self.programs, name.trim_end_matches(".exe").trim_end_matches(".cmd")).then_some(())?;
        self.subcommand.iter().try_fold(rest, |rest, word| Some(&rest[rest.iter().position(|it| it == word)? + 1..]))
    }
}

impl Registry {
    /// The words among a runner's arguments that may be packages.
    fn packages<'a>(&self, arguments: &[&'a str]) -> Vec<&'a str> {
        let (mut words, mut packages, mut is_named) = (arguments.iter().copied().peekable(), Vec::new(), false);
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            if !word.starts_with('-') {
                packages.extend((!is_named).then_some(word));
                break;
            } else if has(self.naming, option) || has(self.adding, option) {
                is_named |= has(self.naming, option);
                packages.extend(attached.or_else(|| words.next()));
            } else if attached.is_none() && word != "--" && !has(self.switches, option) {
                // What follows an unknown option is its value or the package, so it has to pass as both.
                packages.extend(words.next_if(|it| !it.starts_with('-')).filter(|_| !has(self.valued, option)));
            }
        }
        packages
    }
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

fn is_local(package: &str) -> bool {
    package == "." || package.starts_with("./") || package.starts_with("../")
}

/// A git address that ends in the id of a commit.
fn is_commit(package: &str) -> bool {
    let id = package.rsplit_once(['#', '@']).map_or("", |(_, id)| id);
    package.contains("git") && id.len() >= 40 && id.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_number(version: &str) -> bool {
    version.starts_with(|c: char| c.is_ascii_digit())
        && version.chars().all(|c| c.is_ascii_alphanumeric() || ".-+_".contains(c))
}
