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

impl Upstream<'_> {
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
