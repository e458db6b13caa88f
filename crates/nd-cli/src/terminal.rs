//! Printing text from files safely, and progress bars.

use std::fmt::Display;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use nd4rs::io::Options;

/// Work that ends sooner than this shows no bar.
const QUIET_TIME: Duration = Duration::from_millis(300);

/// Tells whether a terminal would act on `c`, or reorder text round it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Returns `text` with control characters spelt out.
pub(crate) fn printable(text: impl Display) -> String {
    let spell = |c: char| if is_control(c) { c.escape_default().to_string() } else { c.into() };
    text.to_string().chars().map(spell).collect()
}

/// Returns a message of the library's with each option that it names, such as `skip_lines`, as our flag.
pub(crate) fn with_flags(message: &str) -> String {
    const OPTIONS: [&str; 14] = [
        "columns",
        "decimal",
        "delimiter",
        "dtype",
        "header",
        "input_shape",
        "iteration_limit",
        "keep_empty",
        "kernel_layout",
        "missing",
        "range",
        "size_limit",
        "skip_lines",
        "text_columns",
    ];
    let message = message.replace("`header` to say", "`header` or `--no-header` to say");
    let message = message.replace("`keep_empty` to say", "`keep_empty` or `--skip-empty` to say");
    OPTIONS.iter().fold(message, |message, option| {
        message.replace(&format!("`{option}`"), &format!("`--{}`", option.replace('_', "-")))
    })
}

/// Prints an error, a warning or a note to stderr.
pub(crate) fn tell(label: &str, message: impl Display) {
    // If stderr is closed, there is nobody to tell.
    let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
}

/// Standard output, where a reader that has had enough, such as `head`, is no error.
#[derive(Default)]
pub(crate) struct Stdout {
    is_closed: bool,
}

impl Stdout {
    fn attempt(
        &mut self,
        action: impl FnOnce(&mut io::Stdout) -> io::Result<()>,
    ) -> io::Result<()> {
        match if self.is_closed { Ok(()) } else { action(&mut io::stdout()) } {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.is_closed = true,
            result => result?,
        }
        Ok(())
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|out| out.write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(Write::flush)
    }
}

/// Makes `options` show its progress through `total` bytes, if stderr is a terminal and the work
/// turns out to be long. The bar goes when the options do.
pub(crate) fn with_bar(options: Options, verb: &'static str, total: Option<u64>) -> Options {
    let template = match total {
        Some(_) => "{msg} {wide_bar} {bytes}/{total_bytes}",
        None => "{msg} {spinner} {bytes}",
    };
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_message(verb)
        .with_finish(ProgressFinish::AndClear);
    let (start, shown) = (Instant::now(), std::sync::Once::new());
    options.on_progress(move |bytes| {
        if start.elapsed() > QUIET_TIME {
            shown.call_once(|| bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        bar.inc(bytes);
    })
}
