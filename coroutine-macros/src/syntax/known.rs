//! The names of types, methods and macros that the compiler goes by.
//!
//! A name may choose a strategy, but the user's own item can bear it too. So each list says what
//! makes a wrong guess harmless, or has rustc refuse it.

use std::ops::Range;

/// Whether `name` is one of the words in `list`.
pub fn lists(list: &str, name: &impl ToString) -> bool {
    let name = name.to_string();
    list.split(' ').any(|word| word == name)
}

// Types.

/// They have no destructor. rustc confirms it where a local is let go of for that reason.
pub const SCALARS: &str = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
/// They are a few words long. This chooses where a local is stored, and so the shape of a save.
pub const SMALL: &str = "Arc BTreeMap BTreeSet BinaryHeap Box Channel CoroutineId Duration Entity \
    HashMap HashSet Rc Signal String Vec Vec2 Vec3 VecDeque Wait";
/// Their [`LOOKUPS`] are made again after a resume, under `Requirement::Standard`.
pub const COLLECTIONS: &str =
    "BTreeMap BTreeSet FxHashMap FxHashSet HashMap HashSet String Vec VecDeque str";
/// The runtime's `Exit` is implemented for these, and for no type of the user's.
pub const WITH_PLACEHOLDER: &str = "Option String Vec";
/// Their enums have no destructor. rustc confirms the names where a value is let go of.
pub const VARIANTS: &str = "Some None Ok Err";

// Methods that are run again after a resume, under `Requirement::Standard`.

pub const ACCESSORS: &str =
    "as_bytes as_mut as_mut_slice as_ref as_slice as_str trim trim_end trim_start";
/// They give parts of some text, if their argument is a literal.
pub const TEXT_PARTS: &str = "rsplit_once split_once strip_prefix strip_suffix trim_end_matches \
    trim_matches trim_start_matches";
/// They give parts of a slice.
pub const SLICE_PARTS: &str =
    "split_at split_at_mut split_first split_first_mut split_last split_last_mut";
pub const UNWRAPS: &str = "expect unwrap";
/// By their number of arguments.
pub const LOOKUPS: [&str; 2] =
    ["back back_mut first first_mut front front_mut last last_mut", "get get_mut"];

// Methods in the head of a `for` loop. The runtime chooses a source's cursor by its type, and the
// adaptors are under `Requirement::StandardAdaptor`.

pub const OVER_SEQUENCES: &str = "iter iter_mut chunks chunks_mut chunks_exact rchunks windows \
    bytes by_ref keys values values_mut";
pub const OVER_CHARS: &str = "chars char_indices";
pub const OVER_PIECES: &str =
    "lines split split_whitespace split_ascii_whitespace split_inclusive split_terminator";
pub const OVER_RUNS: &str = "chunk_by";
/// Adaptors that are applied afresh at each step, and whose items are those of their source.
pub const PASSING: &str = "rev filter inspect take_while";
/// The same, with items of their own.
pub const MAPPING: &str = "copied cloned map filter_map map_while";
/// Adaptors with a state, which is in the cursor.
pub const COUNTING: &str = "enumerate skip take step_by skip_while";

/// They give one of an iterator's items. The iterator is under `Requirement::StandardIterator`.
pub const SEARCHES: &str =
    "find last max max_by max_by_key min min_by min_by_key next next_back nth rfind";

// Methods that may move their receiver. If a local is kept by mistake, rustc reports a use after a
// move. It is let go of only if its type agrees with the list.

/// They take an `Iterator` by value.
pub const ITERATOR_CONSUMERS: &str = "chain cloned collect copied count cycle enumerate filter \
    filter_map flat_map flatten fold for_each fuse inspect last map map_while max max_by \
    max_by_key min min_by min_by_key partition peekable product reduce rev rfold scan skip \
    skip_while step_by sum take take_while unzip zip";
/// They take an `Option`, a `Result` or an array by value, and have generic parameters.
pub const WRAPPER_CONSUMERS: &str = "and and_then filter inspect inspect_err is_err_and is_none_or \
    is_ok_and is_some_and map map_err map_or map_or_else ok_or ok_or_else or or_else \
    unwrap_or_else zip";
/// They take a standard collection or an `Option` by value.
pub const PART_CONSUMERS: &str = "expect into into_bytes into_iter into_keys into_values unwrap \
    unwrap_or unwrap_or_default unwrap_or_else";
/// Every type has these by value, and method lookup prefers that to one that borrows.
pub const CONVERSIONS: &str = "boxed into try_into";
/// They only borrow.
pub const BORROWERS: &str = "as_mut as_ref as_slice as_str borrow borrow_mut chars clear clone \
    contains contains_key first get get_mut insert is_empty is_none is_some iter iter_mut len \
    next pop push push_str remove to_owned to_string trim";
/// They advance an `Iterator` through a `&mut`, which only adds `Requirement::SavedWhole`.
pub const ITERATOR_ADVANCERS: &str = "all any by_ref find find_map next next_back nth nth_back \
    position rfind rposition try_fold try_for_each try_rfold";

// Methods in a `yield_from!`. A borrow that is not lent is stored, which rustc refuses.

/// They give a machine that does not borrow their receiver.
pub const OWNING: &str = "boxed clone expect into receive take unwrap";
/// They give no borrow.
pub const OWNED_RESULTS: &str = "clone collect count into is_empty len to_owned to_string to_vec";
/// They put what their branches return in a type of their own. This only adds a warning.
pub const WRAPPING_COMBINATORS: &str = "join_all on race race3 race_all timeout";

/// The places of the arguments that are machines, in the runtime's combinator of this name. The
/// runtime has a driver for its own combinators only.
pub fn branch_positions(name: &str, arguments: usize) -> Option<Range<usize>> {
    match (name, arguments) {
        ("race" | "join" | "try_join", 2) | ("race3" | "join3", 3) => Some(0..arguments),
        ("timeout" | "fixed_step", 2) => Some(1..2),
        _ => None,
    }
}

// Macros. Where more follows from a standard name than that it borrows, rustc confirms the name.

pub const OUR_MACROS: &str = "yield_ yield_from wait_until wait_while defer";
pub const FORMATTING: &str = "eprint eprintln format format_args print println write writeln";
/// The others end the temporaries of their arguments themselves.
pub const LEAVING_TEMPORARIES: &str = "format_args matches write writeln";
pub const DIVERGING: &str = "panic todo unimplemented unreachable";
pub const ASSERTING: &str =
    "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne";
pub const CONSTANT: &str =
    "cfg column concat env file include_bytes include_str line module_path option_env stringify";
/// They declare items. They move to the top of the step, where one that names a local fails.
pub const ITEM_MACROS: &str = "thread_local lazy_static";
