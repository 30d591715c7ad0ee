#include "job/shell/arithmetic.h"

#include <array>
#include <cctype>

#include "base/lists.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

struct BinaryOperator {
    std::string_view symbol;
    int precedence;
};

/// A longer symbol comes before its own start.
constexpr std::array<BinaryOperator, 19> binary_operators = {{
    {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", 6},  {"!=", 6}, {"<<", 8}, {">>", 8}, {"<=", 7},
    {">=", 7}, {"<", 7},  {">", 7}, {"+", 9}, {"-", 9}, {"**", 11}, {"*", 10}, {"/", 10}, {"%", 10},
}};

ShellNumber compared(std::string_view symbol, std::int64_t a, std::int64_t b) {
    if (symbol == "||") return a != 0 || b != 0;
    if (symbol == "&&") return a != 0 && b != 0;
    if (symbol == "==") return a == b;
    if (symbol == "!=") return a != b;
    if (symbol == "<=") return a <= b;
    if (symbol == ">=") return a >= b;
    return symbol == "<" ? a < b : a > b;
}

/// It wraps round, as bash does.
ShellNumber calculated(std::string_view symbol, ShellNumber left, ShellNumber right) {
    constexpr std::uint64_t bits = 64;
    if (!left || !right) return std::nullopt;
    const auto a = static_cast<std::uint64_t>(*left);
    const auto b = static_cast<std::uint64_t>(*right);
    if (symbol == "+") return a + b;
    if (symbol == "-") return a - b;
    if (symbol == "*") return a * b;
    if (symbol == "|") return a | b;
    if (symbol == "^") return a ^ b;
    if (symbol == "&") return a & b;
    if (symbol == "/" || symbol == "%") {
        if (b == 0 || *left == INT64_MIN) return std::nullopt;
        return symbol == "/" ? *left / *right : *left % *right;
    }
    if (!is_one_of(symbol, {"<<", ">>", "**"})) return compared(symbol, *left, *right);
    if (b >= bits) return std::nullopt;
    if (symbol == "<<") return a << b;
    if (symbol == ">>") return *left >> b;
    std::uint64_t power = 1;
    for (std::uint64_t i = 0; i < b; ++i) power *= a;
    return power;
}

ShellNumber constant(const std::string& text) {
    if (text.starts_with("10#")) return parse_integer(text.substr(3));
    if (starts_with_any(text, {"0x", "0X"})) return parse_integer(text.substr(2), 16);
    return parse_integer(text, text.starts_with('0') ? 8 : 10);
}

class Calculator {
public:
    Calculator(std::string_view text, const ArithmeticVariables& variables, int& steps_left)
        : rest_(text), variables_(&variables), steps_left_(&steps_left) {}

    ShellNumber whole() {
        if (trim(rest_).empty()) return 0;
        ShellNumber value = choice();
        while (accept(",")) value = choice();
        return trim(rest_).empty() ? value : std::nullopt;
    }

private:
    bool at(std::string_view symbol) {
        while (!rest_.empty() && std::isspace(static_cast<unsigned char>(rest_.front())) != 0) rest_.remove_prefix(1);
        return rest_.starts_with(symbol);
    }

    bool accept(std::string_view symbol) {
        if (!at(symbol)) return false;
        rest_.remove_prefix(symbol.size());
        return true;
    }

    std::string token() {
        at("");
        std::string text;
        for (; !rest_.empty() && (std::isalnum(static_cast<unsigned char>(rest_.front())) != 0 ||
                                  rest_.front() == '_' || rest_.front() == '#');
             rest_.remove_prefix(1))
            text += rest_.front();
        return text;
    }

    /// A variable's value is an expression too.
    ShellNumber value_of(const std::string& name) {
        return Calculator(variables_->get(name), *variables_, *steps_left_).whole();
    }

    ShellNumber stored(const std::string& name, ShellNumber value) {
        variables_->set(name, value);
        return value;
    }

    ShellNumber use_of(const std::string& name) {
        for (const std::string_view step : {"++", "--"}) {
            if (!accept(step)) continue;
            const ShellNumber before = value_of(name);
            stored(name, calculated(step.substr(1), before, 1));
            return before;
        }
        for (const std::string_view update : {"+=", "-=", "*=", "/=", "%="})
            if (accept(update)) return stored(name, calculated(update.substr(0, 1), value_of(name), choice()));
        return !at("==") && accept("=") ? stored(name, choice()) : value_of(name);
    }

    ShellNumber operand() {
        if (--*steps_left_ < 0) {
            rest_ = "?";
            return std::nullopt;
        }
        for (const std::string_view step : {"++", "--"}) {
            const std::string_view before = rest_;
            if (!accept(step)) continue;
            if (const std::string name = token(); is_variable_name(name))
                return stored(name, calculated(step.substr(1), value_of(name), 1));
            rest_ = before;
        }
        if (accept("-")) return calculated("-", 0, operand());
        if (accept("+")) return operand();
        if (accept("!")) return calculated("==", 0, operand());
        if (accept("~")) return calculated("^", -1, operand());
        if (accept("(")) {
            const ShellNumber value = choice();
            return accept(")") ? value : std::nullopt;
        }
        const std::string text = token();
        return is_variable_name(text) ? use_of(text) : constant(text);
    }

    ShellNumber operation(int least_precedence) {
        ShellNumber value = operand();
        for (;;) {
            const BinaryOperator* next =
                first(binary_operators, [&](const BinaryOperator& each) { return at(each.symbol); });
            if (next == nullptr || next->precedence < least_precedence) return value;
            accept(next->symbol);
            value = calculated(next->symbol, value, operation(next->precedence + (next->symbol == "**" ? 0 : 1)));
        }
    }

    ShellNumber choice() {
        const ShellNumber condition = operation(1);
        if (*steps_left_ < 0 || !accept("?")) return condition;
        const ShellNumber if_so = choice();
        if (!accept(":")) return std::nullopt;
        const ShellNumber if_not = choice();
        if (!condition) return std::nullopt;
        return *condition != 0 ? if_so : if_not;
    }

    std::string_view rest_;
    const ArithmeticVariables* variables_;
    int* steps_left_;
};

} // namespace

ShellNumber evaluate_arithmetic(std::string_view text, const ArithmeticVariables& variables) {
    int steps_left = 200; // which also bounds the depth
    return Calculator(text, variables, steps_left).whole();
}

} // namespace preflight
