//! An X server of the test's own, and editor windows on it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jarvig_protocol::Invite;
use jarvig_tests::{Finished, Process, Server, binary, run, wait_until};
use serde_json::json;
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

    /// `jarvig`, set to open on this desktop for the user whose folders have this number.
    pub fn editor(&self, home: usize) -> Command {
        let (mut command, home) = (Command::new(binary("jarvig")), self.home(home));
        command.env("DISPLAY", &self.display);
        command.env("WINIT_X11_SCALE_FACTOR", "1");
        command.env("XDG_CACHE_HOME", self.folder.path());
        for variable in ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"] {
            command.env(variable, &home);
        }
        for variable in ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "JARVIG_SERVER"] {
            command.env_remove(variable);
        }
        let size = json!({ "version": 1, "content": [WIDTH, HEIGHT] }).to_string();
        fs::create_dir_all(home.join("jarvig")).expect("a folder");
        fs::write(home.join("jarvig/window.json"), size).expect("a file");
        command
    }

    pub fn home(&self, number: usize) -> PathBuf {
        self.folder.path().join(format!("home-{number}"))
    }

    /// Opens the admin's editor in place 0 or 1, and waits until it lists a new world.
    pub fn open(&self, server: &Server, place: usize) -> Window<'_> {
        let window = self.launch(server, &server.invite, place);
        window.wait_for_rows(8);
        window
    }

    /// Starts anyone's editor, and waits only for its window.
    pub fn launch(&self, server: &Server, invite: &Invite, place: usize) -> Window<'_> {
        let file = server.scratch().join(format!("place-{place}.invite"));
        fs::write(&file, invite.to_link()).expect("a file");
        self.show(self.editor(place).env("JARVIG_SERVER", file), place)
    }

    /// Runs an [editor](Self::editor), and waits for its window.
    pub fn show(&self, command: &mut Command, place: usize) -> Window<'_> {
        let log = self.folder.path().join(format!("editor-{place}.log"));
        command.env("RUST_LOG", "warn,jarvig::output=info,jarvig::frames=trace");
        let mut window = Window {
            desktop: self,
            process: Process::spawn(command.stderr(File::create(&log).expect("a log file"))),
            id: 0,
            left: place * WIDTH,
            log,
        };
        window.find();
        window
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
    /// Waits until the editor has a window that it did not have, and puts that in its place.
    pub fn find(&mut self) {
        let pid = self.process.0.id();
        let search = format!("search --all --onlyvisible --pid {pid} --name JARVIG");
        self.id = wait_until("the editor's window", || {
            let ended = self.process.0.try_wait().expect("a child can be polled");
            assert!(ended.is_none(), "{}", self.log());
            std::thread::sleep(Duration::from_millis(100));
            let id = self.desktop.xdotool(&search).stdout.trim().parse().ok();
            id.filter(|id| *id != self.id)
        });
        let words = format!("windowmove {} {} 0", self.id, self.left);
        self.desktop.xdotool(&words).success();
    }

    /// Runs xdotool's commands, with the keyboard in this window.
    pub fn act(&self, input: &str) {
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
        // The row's tooltip would cover part of the view.
        self.act(&format!(
            "mousemove {} {}",
            self.left + WIDTH / 2,
            HEIGHT - 10
        ));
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

    /// Waits until it has drawn, and then for three seconds has not: longer than the link's
    /// keep-alive and a blinking cursor's period. One slow frame is told from rest by the processor
    /// time that it takes.
    pub fn wait_for_rest(&self) {
        let (mut frames, mut ticks, mut since) = (0, 0, Instant::now());
        wait_until("three seconds without a frame", || {
            std::thread::sleep(Duration::from_millis(100));
            if self.frames() != frames || self.ticks() > ticks + 10 {
                (frames, ticks, since) = (self.frames(), self.ticks(), Instant::now());
            }
            (frames > 0 && since.elapsed() > Duration::from_secs(3)).then_some(())
        });
    }

    /// The processor time that it has used, in hundredths of a second.
    fn ticks(&self) -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.0.id()));
        let stat = stat.expect("the editor is running");
        stat.split(' ')
            .skip(13)
            .take(2)
            .flat_map(str::parse::<u64>)
            .sum()
    }

    /// Quits as a user does, and waits for a clean end.
    pub fn quit(mut self) {
        // The window may be gone before the keys are up again.
        let words = format!("windowfocus --sync {} key ctrl+q", self.id);
        self.desktop.xdotool(&words);
        let ended = || self.process.0.try_wait().expect("a child can be polled");
        assert!(wait_until("the editor to end", ended).success());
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
