//! Writes random bodies. It tracks moves and borrows roughly; rustc weeds out what is still invalid.

mod statements;

use fastrand::Rng;

pub const EDITIONS: [&str; 3] = ["2024", "2021", "2018"];

pub struct Program {
    pub seed: u64,
    pub edition: &'static str,
    /// A gameplay coroutine, which may `defer!`, rather than a generator.
    is_script: bool,
    body: String,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let is_script = seed.is_multiple_of(3);
        let edition = EDITIONS[[0, 1, 0, 2, 0, 1][(seed / 3 % 6) as usize]];
        let mut writer = Writer {
            has_chains: edition == "2024",
            rng: Rng::with_seed(seed),
            is_script,
            variables: Vec::new(),
            loops: Vec::new(),
            count: 0,
            fuel: 22,
        };
        writer.declare("first".into(), Type::Guard);
        writer.declare("second".into(), Type::Guard);
        writer.declare("n".into(), Type::Number);
        let (statements, tail) = (writer.statements(7), writer.number());
        Self { seed, edition, is_script, body: format!("{statements} ({tail})") }
    }

    pub fn may_be_refused(&self) -> bool {
        ["_got = fake.as_ref()", "&fake[1]", "let shell", "macro_rules! vec"]
            .iter()
            .any(|form| self.body.contains(form))
    }

    const PARAMETERS: &str = "mut first: Guard, mut second: Guard, mut n: i32";
    const ARGUMENTS: &str = "Guard(-1), Guard(-2), 1";

    pub fn as_future(&self) -> String {
        let (Self { seed, body, .. }, parameters, arguments) =
            (self, Self::PARAMETERS, Self::ARGUMENTS);
        format!(
            "async fn program{seed}(world: &mut World, {parameters}) -> i32 {{ {body} }} \
             fn check{seed}() {{ print_size(program{seed}(&mut World::default(), {arguments})); check(|world, limit| drive(program{seed}(world, {arguments}), limit)) }}"
        )
    }

    pub fn as_coroutine(&self) -> String {
        let (Self { seed, body, .. }, parameters, arguments) =
            (self, Self::PARAMETERS, Self::ARGUMENTS);
        let (yields, drive) =
            if self.is_script { ("", "drive_script") } else { ("(yields = i32)", "drive") };
        format!(
            "#[co::coroutine{yields}] fn program{seed}(#[context] world: &mut World, {parameters}) -> i32 {{ {body} }} \
             fn check{seed}() {{ print_size(program{seed}({arguments})); check(|world, limit| {drive}(program{seed}({arguments}), world, limit)) }}"
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Number,
    Guard,
    Borrow,
    Maybe,
    Pair,
    Choice,
    List,
    Closure,
    Table,
}

struct Variable {
    name: String,
    ty: Type,
    moved: bool,
    /// Borrowed, or otherwise not to be changed.
    frozen: bool,
    loops: usize,
}

struct Writer {
    rng: Rng,
    is_script: bool,
    has_chains: bool,
    variables: Vec<Variable>,
    loops: Vec<String>,
    count: i32,
    fuel: u32,
}

impl Writer {
    fn id(&mut self) -> i32 {
        self.count += 1;
        self.count
    }

    fn declare(&mut self, name: String, ty: Type) -> String {
        self.variables.push(Variable {
            name: name.clone(),
            ty,
            moved: false,
            frozen: false,
            loops: self.loops.len(),
        });
        name
    }

    /// A new variable, which often shadows another.
    fn variable(&mut self, ty: Type) -> String {
        let name = if self.rng.u8(..4) == 0 {
            format!("v{}", self.rng.u8(..3))
        } else {
            format!("u{}", self.id())
        };
        self.declare(name, ty)
    }

    fn pick(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<&mut Variable> {
        let is_visible = |&index: &usize| {
            !self.variables[index + 1..]
                .iter()
                .any(|later| later.name == self.variables[index].name)
        };
        let indices: Vec<_> = (0..self.variables.len())
            .filter(is_visible)
            .filter(|&index| fits(&self.variables[index]))
            .collect();
        self.rng.choice(indices).map(|index| &mut self.variables[index])
    }

    fn read(&mut self, ty: Type) -> Option<String> {
        self.pick(|v| v.ty == ty && !v.moved).map(|v| v.name.clone())
    }

    fn change(&mut self, ty: Type) -> Option<String> {
        self.pick(|v| v.ty == ty && !v.moved && !v.frozen).map(|v| v.name.clone())
    }

    fn freeze(&mut self, ty: Type) -> Option<String> {
        let variable = self.pick(|v| v.ty == ty && !v.moved)?;
        variable.frozen = true;
        Some(variable.name.clone())
    }

    fn take(&mut self, ty: Type) -> Option<String> {
        let loops = self.loops.len();
        let variable = self.pick(|v| v.ty == ty && !v.moved && !v.frozen && v.loops == loops)?;
        variable.moved = true;
        Some(variable.name.clone())
    }

    /// A variable to move from, or else a new value.
    fn value(&mut self, ty: Type) -> String {
        let id = self.id();
        self.rng.bool().then(|| self.take(ty)).flatten().unwrap_or_else(|| match ty {
            Type::Maybe => format!("maybe({id})"),
            Type::Pair => format!("(Guard({id}), Guard(-{id}))"),
            Type::Choice => format!("choice({id})"),
            Type::List => format!("vec![Guard({id}), Guard(-{id}), Guard({id}00)]"),
            _ if id % 4 == 0 => format!("world.lock({id})"),
            _ => format!("Guard({id})"),
        })
    }

    fn suspension(&mut self) -> String {
        let n = self.number();
        if self.is_script { format!("yield_!(wait({n}))") } else { format!("yield_!({n})") }
    }

    /// A suspension that uses no variable.
    fn pause(&self) -> &'static str {
        if self.is_script { "yield_!(wait(0))" } else { "yield_!(0)" }
    }

    fn number(&mut self) -> String {
        let kinds = if self.fuel == 0 { 8 } else { 27 };
        let kind = self.rng.u8(..kinds);
        self.fuel = self.fuel.saturating_sub(u32::from(kind >= 8));
        self.number_of(kind).unwrap_or_else(|| format!("mark({})", self.id()))
    }

    fn number_of(&mut self, kind: u8) -> Option<String> {
        Some(match kind {
            0 => self.read(Type::Number)?,
            1 => format!("{}.peek()", self.read(Type::Guard)?),
            2 => format!("{}.peek()", self.read(Type::Borrow)?),
            3 => format!("eat({})", self.take(Type::Guard)?),
            4 => format!("{}.spend()", self.take(Type::Guard)?),
            5 => format!("Guard({}).peek()", self.id()),
            6 => format!("{}(2)", self.read(Type::Closure)?),
            7 => format!("{}[roll(3) as usize]", self.read(Type::Table)?),
            8..=10 => {
                let child = if self.is_script { "script_child" } else { "child" };
                format!("yield_from!({child}({}, {}))", self.value(Type::Guard), self.number())
            }
            11 | 12 => format!("({} + {})", self.number(), self.number()),
            13 => format!(
                "both({}, {}, {})",
                self.value(Type::Guard),
                self.number(),
                self.value(Type::Guard)
            ),
            14 => format!("look(&{}, {})", self.freeze(Type::Guard)?, self.number()),
            15 => format!("look(&Guard({}), {})", self.id(), self.number()),
            16 => format!(
                "(if {} {} else {})",
                self.condition(),
                self.valued_block(),
                self.valued_block()
            ),
            17 => format!("({})", self.valued_block()),
            18 => format!("i32::from({})", self.condition()),
            19 => format!("Guard({}).add({})", self.id(), self.number()),
            20 => format!("({})", self.choice(Self::valued_block)),
            21 => format!(
                "format!(\"{{}}{{:?}}{{}}\", {}, Guard({}), {}).len().min(9).count_ones().cast_signed()",
                self.id(),
                self.id(),
                self.number()
            ),
            22 => {
                let (id, then, otherwise) = (self.id(), self.valued_block(), self.valued_block());
                format!("(if let Some(_) = Guard({id}).find() {then} else {otherwise})")
            }
            _ => {
                let prefix = if self.is_script { "script_" } else { "" };
                let call = self.loan()?;
                format!("yield_from!({})", call.replace('@', prefix))
            }
        })
    }

    /// A call of a child that borrows, with `@` before its name.
    fn loan(&mut self) -> Option<String> {
        let n = self.rng.u8(..3);
        Some(match self.rng.u8(..18) {
            0 => format!("@peeker(&{}, {n})", self.read(Type::Guard)?),
            1 => format!("@peeker({}, mark({n}))", self.read(Type::Borrow)?),
            2 => format!("@peeker(&{}.1, {n})", self.read(Type::Pair)?),
            3 => format!("@peeker(&Guard(mark({})), {n})", self.id()),
            4 => format!("@peeker(&{}[roll(3) as usize], {n})", self.read(Type::List)?),
            5 => format!("@adder(&mut {}, Guard({}))", self.change(Type::Guard)?, self.id()),
            6 => format!("{}.@grow({n})", self.change(Type::Guard)?),
            7 => format!("@walker(&{})", self.read(Type::List)?),
            8 => format!("@counter(&mut {})", self.change(Type::Number)?),
            9 => format!("@counter(&mut {}[{n}])", self.change(Type::Table)?),
            10 => format!("@each({n}, |k| look(&{}, k))", self.read(Type::Guard)?),
            11 => format!("@each({n}, |k| {}.add(k))", self.change(Type::Guard)?),
            12 => format!(
                "@each({n}, |k| {{ {0} += k; {0} %= 50; {0} }})",
                self.change(Type::Number)?
            ),
            13 => format!("@each({n}, move |k| look(&{}, k))", self.take(Type::Guard)?),
            14 => format!("@each({n}, |k| {{ world.total += k; {} }})", self.read(Type::Number)?),
            15 => format!("@speller({}.name())", self.read(Type::Guard)?),
            16 => {
                let (list, key) = (self.read(Type::List)?, self.change(Type::Number)?);
                format!(
                    "@peeker(&{list}[i32::rem_euclid({key}, 3) as usize], {{ {key} += 1; {n} }})"
                )
            }
            _ => "@counter(&mut world.total)".into(),
        })
    }

    fn condition(&mut self) -> String {
        match self.rng.u8(..6) {
            0 => format!("flip() && {} % 2 == 0", self.number()),
            1 => format!("{} % 2 == 0 || {} > 2", self.number(), self.number()),
            _ => "flip()".into(),
        }
    }

    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.variables.len();
        let text = write(self);
        self.variables.truncate(outer);
        text
    }

    fn block(&mut self) -> String {
        self.scoped(|this| format!("{{ {} }}", this.statements(3)))
    }

    fn valued_block(&mut self) -> String {
        self.scoped(|this| {
            let (statements, tail) = (this.statements(2), this.number());
            // A temporary in a tail is what the editions differ in.
            let guard = if this.rng.u8(..3) == 0 {
                format!(" + Guard({}).peek()", this.id())
            } else {
                String::new()
            };
            format!("{{ {statements} ({tail}){guard} }}")
        })
    }
}
