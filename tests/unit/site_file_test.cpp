#include "cli/options.h"
#include "site/site_tables.h"
#include "support.h"

namespace preflight {
namespace {

bool names_host(const std::string& list, const std::string& host) {
    HostSet hosts;
    hosts.add(list);
    return hosts.has(host);
}

Options with_site_file(const std::string& text, const Strings& line = {}) {
    return read_options(line, Defaults{.site_file_text = text});
}

SiteTables tables_of(const std::string& text) {
    return read_site_tables(with_site_file(text).site, criteria_for().catalogue->ids());
}

std::string profile_chosen(const std::string& text, const Strings& line, const Facts& facts) {
    const NodeProfiles profiles(with_site_file(text, line).profile, tables_of(text).kinds, {}, std::nullopt);
    return profiles.choose(facts).profile.name;
}

/// Whether a prolog on the host would let that failure of a port or a GPU pass.
bool spares(const std::string& text, const std::string& host, const std::string& id) {
    const SiteWaivers waivers(waivers_under(policy_of(Context::prolog), tables_of(text)), "2031-01-01");
    const Subject subject = id.starts_with("gpu") ? Subject::gpu(3) : Subject::port("mlx5_3:1");
    return waivers.waive({.severity = Severity::fail, .subjects = {subject}, .id = id}, {host}).has_value();
}

} // namespace

TEST_CASE("site file: hosts are names, globs and Slurm's ranges") {
    for (const char* host : {"node01", "node16", "node20", "NODE07", "node07.example.com", "login", "gpu-", "r2n10x"}) {
        CAPTURE(host);
        CHECK(names_host("node[01-16,20], login gpu-*,r[1-2]n[8-10]?", host));
    }
    for (const char* host :
         {"node00", "node17", "node7", "node007", "node011", "login2", "r3n9x", "r1n09x", "r1n9", ""}) {
        CAPTURE(host);
        CHECK_FALSE(names_host("node[01-16,20], login gpu-*,r[1-2]n[8-10]?", host));
    }
    CHECK(names_host("n[0-999999999999]", "n0"));
    CHECK(names_host("n[1-20][1-3]", "n112"));
    CHECK(names_host("*.a.org", "n1.a.org"));
    CHECK_FALSE(names_host("n1.a.org", "n1.b.org"));
    CHECK_FALSE(names_host(join(Strings(100, "*a"), "") + "b", std::string(200, 'a')));
}

TEST_CASE("site file: a mistake is named with its line") {
    const std::string start = "[[waiver]]\nfinding = 'gpu.lost'\nreason = 'x'\n";
    const std::string undated = start + "hosts = '*'\n";
    const std::string hostless = start + "until = 2031-03-31\n";
    const std::map<std::string, std::string> mistakes = {
        {undated + "until = '31.03.2031'", "5: 'until' should be a date"},
        {undated + "until = '2031-02-30'", "5: 'until' should be a date"},
        {undated + "until = 2031-03-31T10:00:00", "5: 'until' should be a date"},
        {undated + "untill = 2031-03-31", "5: unknown key 'untill'; did you mean 'until'?"},
        {undated + "report_only = true", "5: 'report_only' is an option, so it must stand above"},
        {hostless, "1: 'hosts' is missing"},
        {hostless + "hosts = ','", "5: 'hosts' is empty"},
        {hostless + "hosts = 'n[1-'", "5: hosts: a [ is never closed"},
        {hostless + "hosts = 'n[a-c]'", "5: hosts: [a-c] should hold numbers"},
        {hostless + "hosts = 'n[9-1]'", "5: hosts: the range 9-1 runs backwards"},
        {hostless + "hosts = 'n{1..4}'", "5: hosts: 'n{1..4}' should be names"},
        {hostless + "hosts = '*'\nsubject = []", "6: 'subject' is empty"},
        {hostless + "hosts = '*'\nsubject = 'mlx5_*'", "6: a subject is no glob"},
        {"[[waiver]]\nhosts = '*'\nfinding = 'gpu'", "3: 'gpu' should be the id of one check"},
        {"[waiver]\nhosts = '*'", "1: write each 'waiver' as a table under the heading [[waiver]]"},
        {"[[waivers]]\nhosts = '*'", "1: unknown key 'waivers'; did you mean 'waiver'?"},
        {"[[nodes]]\nprofile = 'h200'", "1: [[nodes]] needs 'hosts' or 'product'"},
        {"[[nodes]]\nhosts = '*'\nprofile = 'h20'", "3: unknown profile 'h20'; did you mean 'h200'?"},
    };
    for (const auto& mistake : mistakes) {
        const SiteTables tables = tables_of(mistake.first);
        REQUIRE(tables.bad.size() == 1);
        CHECK(tables.waivers.empty());
        const std::string refusal = tables.bad.front().error;
        CAPTURE(refusal);
        CHECK(refusal.starts_with("/etc/ncclpreflight.toml:" + mistake.second));
    }
    CHECK(tables_of(undated + "until = '2031-03-31'").waivers.at(0).until == "2031-03-31");
}

TEST_CASE("site file: a bad table spares only what it may be about, and the tables around it hold") {
    const std::string good =
        "[[waiver]]\nfinding = 'gpu.remap-failed'\nhosts = 'ok'\nreason = 'x'\nuntil = 2031-03-31\n";
    const std::string rest = "reason = 'x'\nuntil = 2031-03-31\n";
    const std::string port = "finding = 'rdma.port-down'\n";
    const Strings mistakes = {
        "[[waiver]]\nfinding = 'rdma.port_down'\nhosts = 'n7'\n" + rest,
        "[[waiver]]\nfinding = 'rdma'\nhosts = 'n7'\n" + rest,
        "[[waiver]]\nfinding = 'the cable'\nsubject = 'mlx5_3'\nhosts = 'n7'\n" + rest,
        "[[waiver]]\nfinding = rdma.port-down\nhosts = n7\n" + rest,
        "[[waiver]]\n" + port + "hosts = 'n7'\nreason = 'it's loose'\nuntil = 31.03.2031\n",
        "[[waiver]]\n" + port + "hosts = 'n7'\nreason = \"\"\"never closed\nuntil = 2031-03-31\n",
        "[[waiver]]\n" + port + "hosts = 'n7'\nreason = 'd\xe9j\xe0 vu'\nuntil = 2031-03-31\n",
        "[[waiver]]\n" + port + "hosts = [\n  'n6',\n  'n7'\n" + rest,
        "[[waiver]]\n" + port + "hosts = 'n[1-'\n" + rest,
        "[[waiver]]\n" + port + "host = 'n7'\n" + rest,
        "[[waiver]]\n" + port + "hosts = 'n6'\n" + rest + port + "hosts = 'n7'\n" + rest,
        "[[waiver]\n" + port + "hosts = 'n7'\n" + rest,
        "[waiver]\n" + port + "hosts = 'n7'\n" + rest,
        "[[waivers]]\n" + port + "hosts = 'n7'\n" + rest,
    };
    for (const std::string& mistake : mistakes) {
        CAPTURE(mistake);
        const std::string text = join({"profile = 'h200'\n", good, mistake, good}, "");
        CHECK(with_site_file(text).profile.name == "h200");
        CHECK(tables_of(text).waivers.size() == 2);
        CHECK(waivers_under(policy_of(Context::job), tables_of(text)).size() == 2);
        CHECK(spares(text, "n7", "rdma.port-down"));
        CHECK_FALSE(spares(text, "n7", "gpu.lost"));
        CHECK_FALSE(spares(text, "other", "rdma.port-down"));
        CHECK_FALSE(bad_tables_for(tables_of(text), "n7").empty());
        CHECK(bad_tables_for(tables_of(text), "other").empty());
    }
    const std::string long_text =
        "[[waiver]]\n" + port + "hosts = '*'\nuntil = 2031-03-31\nreason = '''\n[urgent]\n'''\n";
    CHECK(tables_of(long_text + "[[nodes").waivers.size() == 1);
    CHECK(spares("[[waiver]]\nhosts = 'n7'\n" + rest, "n7", "gpu.lost"));
    CHECK(spares("[[waiver]]\n" + port + rest, "other", "rdma.port-down"));
    CHECK_FALSE(spares("[[waiver]]\n" + port + "hosts = 'n7'\nuntil = 2030-01-01", "n7", "rdma.port-down"));
    CHECK(spares(good + "report-only = true", "other", "gpu.lost"));
    CHECK(spares(good + "skip = ['rdma']", "other", "rdma.port-down"));
    CHECK_FALSE(spares(good + "skip = ['rdma']", "other", "gpu.lost"));
}

TEST_CASE("site file: a node that a bad [[nodes]] may name is not taken for another kind") {
    Facts facts = healthy();
    facts.profile.reset();
    for (const char* mistake :
         {"[[nodes]]\nhosts = 'n7'\nprofile = 'a10'", "[[nodes]]\nhosts = n7\nprofile = a100",
          "[[node]]\nhosts = 'n7'\nprofile = 'a100'", "[[nodes]]\nhosts = 'n[7'\nprofile = 'a100'"}) {
        CAPTURE(mistake);
        const std::string text = sformat("{}\n[[nodes]]\nhosts = '*'\nprofile = 'b200'", mistake);
        facts.host = "n7";
        CHECK(profile_chosen(text, {}, facts) == "auto");
        facts.host = "other";
        CHECK(profile_chosen(text, {}, facts) == "b200");
    }
}

TEST_CASE("site file: a mistake above the first table is an error") {
    CHECK(refusal_of([] { with_site_file("profile = h200\n[[nodes]]"); }).starts_with("/etc/ncclpreflight.toml:1: "));
    CHECK(has_text(refusal_of([] { with_site_file("profil = 'h200'"); }), "did you mean 'profile'?"));
}

TEST_CASE("site file: the plain profile replaces a recorded one, except in a fleet") {
    Facts facts = healthy();
    facts.profile = {.name = "dgx-h200"};
    CHECK(profile_chosen("profile = 'a100'", {}, facts) == "a100");
    CHECK(profile_chosen("profile = 'a100'", {"fleet"}, facts) == "dgx-h200");
    CHECK(profile_chosen("profile = 'a100'", {"fleet", "--profile", "b200"}, facts) == "b200");
    facts.profile.reset();
    CHECK(profile_chosen("profile = 'a100'", {"fleet"}, facts) == "a100");
}

TEST_CASE("site file: a node whose product cannot be read is not taken for another kind") {
    const std::string text = "profile = 'a100'\n[[nodes]]\nproduct = 'SYS-821*'\nprofile = 'h200'";
    Facts facts = healthy();
    facts.profile.reset();
    CHECK(profile_chosen(text, {}, facts) == "h200");
    facts.system = Unknown{"the system probe hung"};
    CHECK(profile_chosen(text, {}, facts) == "auto");
}

} // namespace preflight
