#include "base/codec.h"
#include "base/json.h"
#include "base/layout.h"
#include "base/toml.h"
#include "compare/cluster_facts.h"
#include "support.h"

namespace preflight {

TEST_CASE("text for a terminal has no control characters, and keeps UTF-8") {
    CHECK(printable("a\x1b[2J\nb") == "a\\x1b[2J\\x0ab");
    CHECK(printable("größe 日本") == "größe 日本");
    CHECK(printable("\xc2\x9b\xff\xe2\x80") == "\\xc2\\x9b\\xff\\xe2\\x80");
}

TEST_CASE("single spacing keeps only the words") {
    CHECK(single_spaced(" one \t two\r\n\nthree\n") == "one two three");
    CHECK(single_spaced(" \n").empty());
}

TEST_CASE("a shell word is quoted only when it needs it") {
    CHECK(shell_quoted("mlx5_0:1,eth0") == "mlx5_0:1,eth0");
    CHECK(shell_quoted("") == "''");
    CHECK(shell_quoted("it's $(x)") == "'it'\\''s $(x)'");
}

TEST_CASE("the nearest name counts a swap as one slip") {
    CHECK(edit_distance("IFNMAE", "IFNAME") == 1);
    CHECK(unknown_name("profile", "h20", {"a100", "h200"}) == "unknown profile 'h20'; did you mean 'h200'?");
}

TEST_CASE("wrapping keeps a long path whole") {
    CHECK(wrapped("- ", "one two /a/very/long/path x", 10) == "- one two\n  /a/very/long/path\n  x\n");
    CHECK(shortened("aaaaaé-and-more", 9) == "aaaaa...");
}

TEST_CASE("versions compare by number") {
    CHECK(*Version::parse("2.9.9") < *Version::parse("2.18"));
    CHECK(Version::parse_prefix("2.11.0+cu130")->text() == "2.11.0");
    CHECK_FALSE(Version::parse("2.x").has_value());
}

TEST_CASE("bad JSON and TOML name the line") {
    for (const char* cut : {"{\"a\": [1", "{\"a\": tr", "{\"a\": \"b, c", "{\"a\":\n"})
        CHECK(has_text(refusal_of([&] { const JsonIndex index(cut, "f"); }), "f:1: the JSON is cut short"));
    CHECK(refusal_of([] { parse_toml("a = 1\nb = \n", "f"); }).starts_with("f:2: "));
}

TEST_CASE("the codec keeps any text and any size") {
    using Sizes = std::map<std::string, std::vector<std::uint64_t>>;
    const std::string odd("a\"\\\n\0\xc3\xa9\xf0\x9f\x99\x82", 11);
    const std::string text = codec::encode(Sizes{{odd, {0, UINT64_MAX}}, {"\xff\xe2", {}}});
    CHECK(printable(text) == text);
    Sizes read;
    codec::decode_document(JsonIndex("\xef\xbb\xbf" + text + "\r\n", "f").root(), read, "f");
    CHECK(read == Sizes{{odd, {0, UINT64_MAX}}, {"\xef\xbf\xbd\xef\xbf\xbd", {}}});
    CHECK(refusal_of([&] { codec::decode_document(JsonIndex(R"({"a":[1,-1]})", "f").root(), read, "f"); }) ==
          "f: /a/1 should be a size");
    CHECK(refusal_of([] { const JsonIndex index("{\n\"a\": x}", "f"); }) == "f:2: not valid JSON at column 6");
}

TEST_CASE("a report's JSON is in order, in ASCII and without control characters") {
    Json json = {{"z", 1}, {"a", {{"inner", Strings{"\x7f\xff"}}}}, {"none", nullptr}};
    json["real"] = 2.0;
    json["z"] = true;
    CHECK(json_text(json) == R"({"z":true,"a":{"inner":["\u007F\uFFFD"]},"none":null,"real":2.0})");
    CHECK(json_text({{"a", Json::array()}, {"b", 0.5}}, 2) == "{\n  \"a\": [],\n  \"b\": 0.5\n}");
}

TEST_CASE("damaged JSON is refused and not read in part") {
    const std::string hole(3, '\0');
    CHECK(refusal_of([&] { const JsonIndex index("{}" + hole + "{}", "f"); }) ==
          "f:1: more follows the JSON, after a NUL byte");
    CHECK(JsonIndex("[1]" + hole + "\n", "f").root().size == 1);
    CHECK(refusal_of([] { const JsonIndex index("[\"\xff\"]", "f"); }) == "f:1: not valid JSON at column 3");
}

TEST_CASE("nesting is limited") {
    CHECK(has_text(refusal_of([] { const JsonIndex index(std::string(100'000, '['), "f"); }), "nested more than 64"));
    CHECK(has_text(refusal_of([] { const JsonIndex index(std::string(100, '[') + std::string(100, ']'), "f"); }),
                   "nested more than 64"));
    for (const std::size_t depth : {100U, 200'000U})
        CHECK(has_text(refusal_of([&] { parse_toml(join(Strings(depth, "a"), ".") + " = 1", "f"); }),
                       "nested more than 64"));
}

TEST_CASE("host lists are compact, and keep their padding") {
    CHECK(host_list({"n3", "n1", "n2", "n10", "login"}) == "n[1-3,10],login");
    CHECK(host_list({"gpu010", "gpu009", "gpu100", "gpu011"}) == "gpu[009-011,100]");
    CHECK(host_list({"a7"}) == "a7");
}

} // namespace preflight
