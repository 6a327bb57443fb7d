//! A git repository of presets beside the sandbox's project.

use super::Sandbox;

pub struct Upstream<'a> {
    sandbox: &'a Sandbox,
    name: String,
    /// Its `file://` address.
    pub url: String,
}

impl Sandbox {
    pub fn upstream(&self, name: &str, files: &[(&str, &str)]) -> Upstream<'_> {
        let path = ctx::files::slashed(&self.base.join(name));
        self.git(&["init", "-q", "-b", "main", &path]);
        let url = format!("file:///{}", path.trim_start_matches('/'));
        let upstream = Upstream { sandbox: self, name: name.to_owned(), url };
        upstream.push(files);
        upstream
    }
}

impl Sandbox {
    /// Every file in ctx's cache, with its bytes.
    pub fn cached(&self) -> Vec<(std::path::PathBuf, Vec<u8>)> {
        let walk = ignore::WalkBuilder::new(self.path("~/.cache")).standard_filters(false).build();
        let files = walk.flatten().map(|it| it.into_path()).filter(|it| it.is_file());
        files.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
    }

    pub fn empty_cache(&self) -> &Self {
        std::fs::remove_dir_all(self.path("~/.cache")).unwrap();
        self
    }

    /// Replaces the one cached file that holds `text`.
    #[track_caller]
    pub fn tamper_with(&self, text: &str) -> &Self {
        let files: Vec<_> = self.cached().into_iter().filter(|(_, bytes)| bytes == text.as_bytes()).collect();
        assert_eq!(files.len(), 1);
        self.write(files[0].0.to_str().unwrap(), text.to_uppercase())
    }

    /// Serves the repositories beside the project on loopback, and gives the address of their folder.
    #[cfg(unix)]
    pub fn git_daemon(&self) -> String {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("git://{}", listener.local_addr().unwrap());
        let mut daemon = self.command("git");
        daemon.args(["daemon", "--inetd", "--export-all", &format!("--base-path={}", self.base.display())]);
        std::thread::spawn(move || {
            for stream in listener.incoming().map(|stream| std::os::fd::OwnedFd::from(stream.unwrap())) {
                daemon.stdin(stream.try_clone().unwrap()).stdout(stream).status().unwrap();
                daemon.stdin(std::process::Stdio::null()).stdout(std::process::Stdio::null());
            }
        });
        url
    }
}

/// The main file of a skill, or an agent.
pub fn described(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does {name}\n---\nBody of {name}.\n")
}

impl Upstream<'_> {
    /// Commits `other` as it is now, as a submodule at `path` with this `address`.
    pub fn add_submodule(&self, path: &str, other: &Upstream, address: &str) {
        self.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", &other.url, path]);
        self.git(&["config", "-f", ".gitmodules", &format!("submodule.{path}.url"), address]);
        self.push(&[]);
    }

    /// Writes so many `bytes` that do not compress.
    pub fn add_noise(&self, path: &str, bytes: usize) {
        let mut noise = vec![0; bytes];
        fastrand::Rng::with_seed(path.len() as u64).fill(&mut noise);
        self.sandbox.write(&self.path(path), noise);
    }
    /// `path` as the sandbox's methods take it.
    pub fn path(&self, path: &str) -> String {
        format!("../{}/{path}", self.name)
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.sandbox.git(&[&["-C", &self.path("")], args].concat()).trim().to_owned()
    }

    /// Commits `files` and whatever else has changed, and gives the commit's id.
    pub fn push(&self, files: &[(&str, &str)]) -> String {
        for (path, content) in files {
            self.sandbox.write(&self.path(path), content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "change"]);
        self.head()
    }

    pub fn head(&self) -> String {
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn delete(&self) {
        std::fs::remove_dir_all(self.sandbox.path(&self.path(""))).unwrap();
    }
}
