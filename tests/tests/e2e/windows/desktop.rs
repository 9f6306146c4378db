//! An X server of the test's own, and editor windows on it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use jarvig_protocol::Invite;
use jarvig_tests::{Finished, Process, Server, run, wait_until};
use tempfile::TempDir;

use super::screen::{HEIGHT, Screen, WIDTH, row_center};

/// Room for two windows side by side. It has no window manager.
pub struct Desktop {
    xvfb: Process,
    display: String,
    folder: TempDir,
}

impl Desktop {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let size = format!("{}x{HEIGHT}x24", 2 * WIDTH);
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-nocursor",
            "-noreset",
        ]);
        (command.args(["-screen", "0", &size, "-fbdir"])).arg(folder.path());
        let mut xvfb = Process::spawn(command.stdout(Stdio::piped()).stderr(Stdio::null()));

        // It names the free display that it took, once it is ready.
        let (stdout, mut number) = (xvfb.0.stdout.as_mut().expect("it was piped"), String::new());
        (BufReader::new(stdout).read_line(&mut number)).expect("its output can be read");
        assert!(!number.is_empty(), "Xvfb did not start");
        Self {
            xvfb,
            display: format!(":{}", number.trim()),
            folder,
        }
    }

    /// `jarvig`, set to open on this desktop.
    pub fn editor(&self, server: &Server) -> Command {
        let mut command = server.jarvig();
        command.env("DISPLAY", &self.display);
        command.env("WINIT_X11_SCALE_FACTOR", "1");
        // Where it queues its edits.
        command.env("XDG_STATE_HOME", self.folder.path().join("state"));
        command.env_remove("WAYLAND_DISPLAY");
        command.env_remove("WAYLAND_SOCKET");
        command
    }

    /// Opens the admin's editor in place 0 or 1, and waits until it lists a new world.
    pub fn open(&self, server: &Server, place: usize) -> Window<'_> {
        let window = self.launch(server, &server.invite, place);
        window.wait_for_rows(8);
        window
    }

    /// Starts anyone's editor, and waits only for its window.
    pub fn launch(&self, server: &Server, invite: &Invite, place: usize) -> Window<'_> {
        let log = self.folder.path().join(format!("editor-{place}.log"));
        let mut command = self.editor(server);
        command.env("JARVIG_SERVER", invite.to_link());
        command.env("RUST_LOG", "warn,jarvig::output=info,jarvig::frames=trace");
        let mut process = Process::spawn(command.stderr(File::create(&log).expect("a log file")));
        let search = format!(
            "search --all --onlyvisible --pid {} --name JARVIG",
            process.0.id()
        );
        let id = wait_until("the editor's window", || {
            let ended = process.0.try_wait().expect("a child can be polled");
            assert!(ended.is_none(), "{:?}", fs::read_to_string(&log));
            std::thread::sleep(Duration::from_millis(100));
            self.xdotool(&search).stdout.trim().parse().ok()
        });
        let left = place * WIDTH;
        let fit = format!("windowsize {id} {WIDTH} {HEIGHT} windowmove {id} {left} 0");
        self.xdotool(&fit).success();
        Window {
            desktop: self,
            process,
            id,
            left,
            log,
        }
    }

    fn xdotool(&self, words: &str) -> Finished {
        let mut command = Command::new("xdotool");
        run(
            command.env("DISPLAY", &self.display).args(words.split(' ')),
            b"",
        )
    }
}

impl Drop for Desktop {
    /// Killed outright, Xvfb would leave its socket behind.
    fn drop(&mut self) {
        self.xvfb.signal("TERM");
        self.xvfb.0.wait().ok();
    }
}

/// One editor.
pub struct Window<'a> {
    desktop: &'a Desktop,
    process: Process,
    id: u64,
    left: usize,
    log: PathBuf,
}

impl Window<'_> {
    fn act(&self, input: &str) {
        let words = format!("windowfocus --sync {} {input}", self.id);
        self.desktop.xdotool(&words).success();
    }

    /// Presses keys, named as xdotool names them, one after another.
    pub fn press(&self, keys: &str) {
        self.act(&format!("key {keys}"));
    }

    pub fn click(&self, [x, y]: [usize; 2]) {
        self.act(&format!("mousemove {} {y} click 1", self.left + x));
    }

    /// Clicks a row of the outliner, and waits for its highlight.
    pub fn select(&self, row: usize) {
        self.click(row_center(row));
        self.wait_for("a selected row", |screen| screen.selected_rows() == [row]);
    }

    /// The window as it is now. A frame reaches the screen in strips, so it is read until it has
    /// been the same twice.
    pub fn screen(&self) -> Screen {
        let file = self.desktop.folder.path().join("Xvfb_screen0");
        let mut last = None;
        wait_until("a whole frame", || {
            std::thread::sleep(Duration::from_millis(100));
            let screen = Screen::from_xwd(&fs::read(&file).expect("a frame buffer"), self.left);
            last.replace(screen)
                .filter(|before| Some(before) == last.as_ref())
        })
    }

    /// The first screen of which `holds` is true.
    #[track_caller]
    pub fn wait_for(&self, what: &str, holds: impl Fn(&Screen) -> bool) -> Screen {
        wait_until(what, || Some(self.screen()).filter(&holds))
    }

    /// Waits until every edit is saved and the outliner has this many rows, World's included.
    #[track_caller]
    pub fn wait_for_rows(&self, rows: usize) -> Screen {
        self.wait_for("the rows", |it| it.rows() == rows && it.is_saved())
    }

    /// Ends it with no warning, as `kill -9` does.
    pub fn kill(mut self) {
        self.process.kill();
    }

    /// Its standard error, which has every line of its output log.
    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).expect("the editor has a log")
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_until(text, || self.log().contains(text).then_some(()));
    }

    /// How many frames it has drawn.
    pub fn frames(&self) -> usize {
        self.log().matches("TRACE frame").count()
    }
}

impl Drop for Window<'_> {
    /// Leaves what a failure needs to be understood.
    fn drop(&mut self) {
        if std::thread::panicking() {
            let name = format!("editor-{}.png", self.process.0.id());
            let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
            let log = self.log();
            let lines: Vec<_> = log.lines().filter(|it| !it.contains("TRACE")).collect();
            eprintln!("{}\nThe window is in {path:?}.", lines.join("\n"));
            self.screen().save(&path);
        }
    }
}
