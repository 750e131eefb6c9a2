//! Writes random bodies. It tracks moves and borrows roughly; rustc weeds out what is still invalid.

use fastrand::Rng;

pub struct Program {
    pub seed: u64,
    /// A gameplay coroutine, which may `defer!`, rather than a generator.
    is_script: bool,
    body: String,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let is_script = seed.is_multiple_of(3);
        let mut writer = Writer {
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
        Self { seed, is_script, body: format!("{statements} ({tail})") }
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

    fn number(&mut self) -> String {
        let kinds = if self.fuel == 0 { 8 } else { 22 };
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
            _ => return None,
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
        self.scoped(|this| format!("{{ {} ({}) }}", this.statements(2), this.number()))
    }

    fn statements(&mut self, most: u8) -> String {
        let count = self.rng.u8(1..=most);
        let mut statement = || loop {
            let kinds = if self.fuel == 0 { 23 } else { 39 };
            let kind = self.rng.u8(..kinds);
            self.fuel = self.fuel.saturating_sub(u32::from(kind >= 23));
            if let Some(text) = if kind < 23 { self.simple(kind) } else { self.compound(kind - 23) }
            {
                return text;
            }
        };
        (0..count).map(|_| statement()).collect::<Vec<_>>().join(" ")
    }

    fn simple(&mut self, kind: u8) -> Option<String> {
        Some(match kind {
            0..=3 => format!("{};", self.suspension()),
            4..=6 => {
                let ty = self.rng.choice([
                    Type::Guard,
                    Type::Guard,
                    Type::Guard,
                    Type::Maybe,
                    Type::Pair,
                    Type::Choice,
                    Type::List,
                ])?;
                let value = self.value(ty);
                format!("let mut {} = {value};", self.variable(ty))
            }
            7 => {
                let value = self.number();
                format!("let mut {} = {value};", self.variable(Type::Number))
            }
            8 => format!("log!(\"{{}}\", {});", self.read(Type::Number)?),
            9 => {
                let value = self.value(Type::Guard);
                format!("{} = {value};", self.pick(|v| v.ty == Type::Guard && !v.frozen)?.name)
            }
            10 => {
                let source = self.rng.bool().then(|| self.freeze(Type::Guard)).flatten();
                let source = source
                    .or_else(|| Some(format!("{}.1", self.freeze(Type::Pair)?)))
                    .unwrap_or_else(|| format!("Guard({})", self.id()));
                format!("let {} = &{source};", self.variable(Type::Borrow))
            }
            11 => {
                let (pair, wildcard_first) = (self.value(Type::Pair), self.rng.bool());
                let name = self.variable(Type::Guard);
                if wildcard_first {
                    format!("let (_, mut {name}) = {pair};")
                } else {
                    format!("let (mut {name}, _) = {pair};")
                }
            }
            12 => format!("if flip() {{ drop({}); }}", self.take(Type::Guard)?),
            13 => {
                let (jump, label) =
                    (self.rng.choice(["break", "continue"])?, self.rng.choice(self.loops.clone())?);
                format!("if flip() {{ {jump} {label}; }}")
            }
            14 => self
                .rng
                .choice(["risk();", "bail!(roll(5) == 0);", "if roll(5) == 0 { return mark(0); }"])?
                .into(),
            15 if self.is_script => format!("defer! {{ log!(\"defer {}\"); }}", self.id()),
            16 => {
                let source = self.freeze(Type::Guard)?;
                format!("let {} = |k| look(&{source}, k);", self.variable(Type::Closure))
            }
            17 => {
                let name = format!("total{}", self.id());
                format!(
                    "let {name} = world.total_mut(); if let Some(t) = &{name} {{ log!(\"{{t}}\"); }} world.total += 1;"
                )
            }
            18 => format!("{}.add(1);", self.change(Type::Guard)?),
            19 => {
                let value = self.number();
                format!("{0} += {value}; {0} %= 100;", self.change(Type::Number)?)
            }
            20 => {
                let (id, pause) = (self.id(), self.suspension());
                let name = self.variable(Type::Table);
                format!(
                    "{pause}; let mut {name} = [{id}; 40]; {}; {name}[1] += 1;",
                    self.suspension()
                )
            }
            21 => {
                let (value, name) = (self.number(), self.change(Type::Table)?);
                if self.rng.bool() {
                    format!("{name}[2] = {value};")
                } else {
                    format!("{name} = [{value}; 40];")
                }
            }
            22 => format!("log!(\"{{:?}}\", &{}[..3]);", self.read(Type::Table)?),
            _ => return None,
        })
    }

    fn compound(&mut self, kind: u8) -> Option<String> {
        Some(match kind {
            0 | 1 => format!("if {} {}", self.condition(), self.block()),
            2 | 3 => format!("if {} {} else {}", self.condition(), self.block(), self.block()),
            4 => format!("{};", self.number()),
            5 => self.block(),
            6 => self
                .looped(|this| format!("while {}", this.condition().replace("||", "&& flip() &&"))),
            7 => self.looped(|this| format!("for mut {} in 0..2", this.variable(Type::Number))),
            8 => {
                let list = self.value(Type::List);
                self.looped(|this| format!("for mut {} in {list}", this.variable(Type::Guard)))
            }
            9 => {
                let adaptors = [
                    "",
                    ".rev()",
                    ".skip(1)",
                    ".step_by(2).rev()",
                    ".take(2).rev()",
                    ".filter(|g| g.peek() > roll(8))",
                    ".rev().skip(1).step_by(2)",
                ];
                let (list, adaptor) = (self.freeze(Type::List)?, self.rng.choice(adaptors)?);
                self.looped(|this| format!("for (mut {}, {}) in {list}.iter(){adaptor}.enumerate().map(|(i, g)| (i as i32, g.0))", this.declare("i".into(), Type::Number), "_"))
            }
            10 => {
                let adaptors = [
                    "",
                    ".rev()",
                    ".skip(1).rev()",
                    ".step_by(2)",
                    ".filter(|g| g.peek() > roll(8))",
                ];
                let (list, adaptor) = (self.freeze(Type::List)?, self.rng.choice(adaptors)?);
                self.looped(|this| {
                    format!("for {} in {list}.iter(){adaptor}", this.variable(Type::Borrow))
                })
            }
            11 | 12 => self.choice(Self::block),
            13 => {
                let (maybe, link) = (self.value(Type::Maybe), self.rng.choice(["", " && flip()"])?);
                let then = self.scoped(|this| {
                    format!(
                        "Some(mut {}) = {maybe}{link} {}",
                        this.variable(Type::Guard),
                        this.block()
                    )
                });
                format!("if let {then} else {}", self.block())
            }
            14 => {
                let (maybe, otherwise) = (self.value(Type::Maybe), self.block());
                format!(
                    "let Some(mut {}) = {maybe} else {{ {otherwise} return 0; }};",
                    self.variable(Type::Guard)
                )
            }
            _ => {
                let name = format!("late{}", self.id());
                let (before, value) = (self.block(), self.value(Type::Guard));
                format!("let {name}; {before} if flip() {{ {name} = {value}; }}")
            }
        })
    }

    fn looped(&mut self, head: impl FnOnce(&mut Self) -> String) -> String {
        let (label, outer) = (format!("'l{}", self.id()), std::mem::take(&mut self.loops));
        // In its head, nothing is moved from outside, and nothing jumps.
        let depth = outer.len();
        self.variables.iter_mut().for_each(|variable| variable.loops += 100);
        let text = self.scoped(|this| {
            let head = head(this);
            this.loops = outer;
            this.loops.push(label.clone());
            this.variables
                .iter_mut()
                .filter(|variable| variable.loops < 100)
                .for_each(|variable| variable.loops = depth + 1);
            format!("{label}: {head} {}", this.block())
        });
        self.variables.iter_mut().for_each(|variable| variable.loops -= 100);
        self.loops.pop();
        text
    }

    fn choice(&mut self, body: fn(&mut Self) -> String) -> String {
        let borrowed = self.rng.bool().then(|| self.freeze(Type::Choice)).flatten();
        let (ty, mutable) =
            if borrowed.is_some() { (Type::Borrow, "") } else { (Type::Guard, "mut ") };
        let scrutinee =
            borrowed.map_or_else(|| self.value(Type::Choice), |name| format!("&{name}"));
        let patterns = [
            self.rng.choice(["Choice::Two(@, _)", "Choice::Two(_, @)", "Choice::Two(..)"]),
            self.rng.choice(["Choice::Named { guard: @, n: _ }", "Choice::Named { .. }"]),
        ];
        let arms = patterns.map(|pattern| {
            let guard = if self.rng.u8(..4) == 0 {
                format!(
                    " if yield_from!({}(Guard(0), roll(3))) > roll(8)",
                    if self.is_script { "script_child" } else { "child" }
                )
            } else {
                String::new()
            };
            self.scoped(|this| {
                let pattern = pattern.unwrap_or_default();
                let name = if pattern.contains('@') { this.variable(ty) } else { String::new() };
                format!(
                    "{}{guard} => {}",
                    pattern.replace('@', &format!("{mutable}{name}")),
                    body(this)
                )
            })
        });
        format!("match {scrutinee} {{ {} _ => {} }}", arms.join(" "), body(self))
    }
}
