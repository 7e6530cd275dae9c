//! Asks the kernel which files were read. Only Linux can say.

pub(crate) use platform::Watch;

#[cfg(target_os = "linux")]
mod platform {
    use std::collections::{BTreeSet, HashMap, HashSet};
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::Path;
    use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
    use std::thread::{self, JoinHandle};
    use std::time::Duration;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;
    use scanseal_ledger::scope::path_below;
    use scanseal_schemas::RepoPath;
    use scanseal_schemas::observations::Reads;

    /// Events are taken in batches, which costs the scanner less. The kernel's queue holds 16,384 by default, and no
    /// process reads that many files in this time.
    const PAUSE: Duration = Duration::from_millis(2);

    /// Watches the folders of some files.
    pub(crate) struct Watch {
        stop: Sender<()>,
        thread: JoinHandle<Reads>,
    }

    impl Watch {
        pub(crate) fn start(tree: &Path, files: &BTreeSet<&RepoPath>) -> Option<Self> {
            let mut drain = Drain { folders: HashMap::new(), unread: HashSet::new(), reads: Reads::default() };
            let queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK);
            let queue = queue.map_err(|error| drain.missed(error, "fs.inotify.max_user_instances")).ok();
            drain.unread.extend(files.iter().copied().cloned());
            let folders: BTreeSet<_> = files.iter().map(|path| path.folder()).collect();
            for (queue, folder) in folders.into_iter().filter_map(|folder| Some((queue.as_ref()?, folder))) {
                // Opening a file is not reading it.
                match inotify::add_watch(queue, path_below(tree, &RepoPath::new(folder)), WatchFlags::ACCESS) {
                    Ok(id) => drop(drain.folders.insert(id, folder.to_vec())),
                    Err(error) => drain.missed(error, "fs.inotify.max_user_watches"),
                }
            }
            let (stop, stopped) = mpsc::channel();
            Some(Self { stop, thread: thread::spawn(move || drain.until(queue, &stopped)) })
        }

        /// Must come before the tree is hashed again, which reads every file.
        pub(crate) fn stop(self) -> Reads {
            drop(self.stop);
            self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        }
    }

    struct Drain {
        folders: HashMap<i32, Vec<u8>>,
        unread: HashSet<RepoPath>,
        reads: Reads,
    }

    impl Drain {
        fn until(mut self, queue: Option<OwnedFd>, stopped: &Receiver<()>) -> Reads {
            let Some(queue) = queue else { return self.reads };
            let mut buffer = vec![MaybeUninit::uninit(); 1 << 18];
            let mut events = inotify::Reader::new(&queue, &mut buffer);
            let mut is_last = false;
            while !is_last {
                is_last = stopped.recv_timeout(PAUSE) != Err(RecvTimeoutError::Timeout);
                // Bounded, since a daemon that the scanner left behind may go on reading.
                for _ in 0..1 << 22 {
                    let Ok(event) = events.next() else { break };
                    if event.events().contains(ReadFlags::QUEUE_OVERFLOW) {
                        self.missed(Errno::OVERFLOW, "fs.inotify.max_queued_events");
                    } else if let (Some(folder), Some(name)) = (self.folders.get(&event.wd()), event.file_name()) {
                        self.reads.files.extend(self.unread.take(&[folder, name.to_bytes()].concat()[..]));
                    }
                }
            }
            self.reads.files.sort();
            self.reads
        }

        fn missed(&mut self, error: Errno, setting: &str) {
            let what =
                if error == Errno::OVERFLOW { "the kernel's queue overflowed".into() } else { error.to_string() };
            self.reads.gap = Some(format!("{what}; raise {setting} with sysctl"));
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::collections::BTreeSet;

    use scanseal_schemas::RepoPath;
    use scanseal_schemas::observations::Reads;

    pub(crate) enum Watch {}

    impl Watch {
        pub(crate) fn start(_tree: &std::path::Path, _files: &BTreeSet<&RepoPath>) -> Option<Self> {
            None
        }

        pub(crate) fn stop(self) -> Reads {
            match self {}
        }
    }
}
