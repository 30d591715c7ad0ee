#include "probe/xml_files.h"

#include <cerrno>

#include <pugixml.hpp>

#include "base/lists.h"
#include "os/children.h"
#include "os/files.h"
#include "probe/vendor_library.h"

namespace preflight {
namespace {

using Element = pugi::xml_node;

constexpr std::size_t largest_xml_file = 16 << 20;
/// Four times what NCCL takes of a graph. It also bounds the depth, since our walks recurse.
constexpr std::ptrdiff_t most_tags = 16384;
/// No release takes more of a topology.
constexpr std::size_t most_topology_elements = 1024;
constexpr std::size_t longest_value = 253;

std::string attribute_of(const Element& element, const char* name) { return element.attribute(name).value(); }

std::string at_line(const std::string& text, std::ptrdiff_t offset, std::string_view problem) {
    return sformat("line {}: {}", std::count(text.begin(), text.begin() + std::min(offset, std::ssize(text)), '\n') + 1,
                   problem);
}

/// NCCL's parser takes less than XML allows. Empty if the text has nothing of that kind.
std::string quirk_in(const std::string& text) {
    if (text.starts_with(byte_order_mark)) return "it starts with a byte-order mark";
    bool in_tag = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const std::string_view rest = std::string_view(text).substr(i);
        const char next = rest.front();
        const auto problem = [&](const char* what) { return at_line(text, static_cast<std::ptrdiff_t>(i), what); };
        if (rest.starts_with("<!--"))
            i = std::min(text.find("-->", i), text.size()) + 2;
        else if (in_tag && (next == '"' || next == '\''))
            i = std::min(text.find(next, i + 1), text.size());
        else if (rest.starts_with("<?"))
            return problem("an XML declaration");
        else if (next == '<' || next == '>')
            in_tag = next == '<';
        else if (!in_tag && next == '\t')
            return problem("a tab");
        else if (in_tag && (next == '\n' || next == '\r'))
            return problem("a line break inside a tag");
        else if (!in_tag && next != ' ' && next != '\n' && next != '\r')
            return problem("text outside a tag");
    }
    return "";
}

/// NCCL passes over any other element, and all that is in it.
bool is_read_within(std::string_view parent, std::string_view tag) {
    if (parent == "system") return tag == "cpu";
    if (parent == "cpu") return is_one_of(tag, {"pci", "nic"});
    if (parent == "pci") return is_one_of(tag, {"pci", "gpu", "nic", "pcilink"});
    if (parent == "gpu") return is_one_of(tag, {"nvlink", "c2c"});
    if (parent == "nic") return tag == "net";
    return parent.empty() && tag == "system";
}

XmlElement read_element(const Element& element, int parent) {
    XmlElement read{.tag = element.name(), .parent = parent};
    for (const char* name :
         {"version", "numaid", "arch", "vendor", "familyid", "modelid", "busid", "class", "device", "subsystem_vendor",
          "subsystem_device", "link_speed", "link_width", "gdr", "target", "count", "tclass", "name", "speed"})
        if (!element.attribute(name).empty())
            read.attributes[name] = attribute_of(element, name).substr(0, longest_value);
    return read;
}

bool has_long_value(const Element& element) {
    for (const pugi::xml_attribute& attribute : element.attributes())
        if (std::string_view(attribute.value()).size() > longest_value) return true;
    return false;
}

void collect_topology(const Element& parent, int parent_index, TopologyFile& file) {
    for (const Element& element : parent.children()) {
        if (!is_read_within(parent.name(), element.name())) continue;
        const int index = file.elements_in_all++;
        if (has_long_value(element))
            file.refusal = sformat("a value in a <{}> has more than {} characters", element.name(), longest_value);
        file.elements.push_back(read_element(element, parent_index));
        collect_topology(element, index, file);
    }
}

std::vector<int> gpus_of_channel(const Element& channel) {
    std::vector<int> gpus;
    for (const Element& step : channel.children("gpu"))
        // The high bits number the host, in graphs for multi-node NVLink.
        if (const auto device = parse_integer(attribute_of(step, "dev"), 16))
            gpus.push_back(static_cast<int>(*device & 0xffff));
    std::sort(gpus.begin(), gpus.end());
    return gpus;
}

void collect_gpus(const Element& parent, XmlFile& file) {
    for (const Element& element : parent.children()) {
        const std::string_view tag = element.name();
        if (tag == "channel") add_once(file.channel_gpus, gpus_of_channel(element));
        if (tag == "pci" && attribute_of(element, "class").starts_with("0x03"))
            file.gpu_addresses.push_back(normal_pci_address(attribute_of(element, "busid")));
        collect_gpus(element, file);
    }
}

/// Like NCCL, takes the class of a <pci> from sysfs if the file gives none. NCCL stops if sysfs has none either.
XmlFile with_classes_from_sysfs(XmlFile file) {
    for (XmlElement& element : file.topology->elements) {
        const std::string address = lower(element.text("busid"));
        if (element.tag != "pci" || element.attributes.contains("class") || has_text(address, "/")) continue;
        const std::string found = read_attribute(sformat("/sys/bus/pci/devices/{}/class", address));
        if (!found.empty()) element.attributes["class"] = found;
    }
    return file;
}

} // namespace

XmlFile parse_xml_file(const std::string& text) {
    if (const std::ptrdiff_t tags = std::count(text.begin(), text.end(), '<'); tags > most_tags)
        return {.syntax_error = sformat("it has {} tags", tags),
                .topology = TopologyFile{.elements_in_all = static_cast<int>(tags / 2)}};
    XmlFile file;
    TopologyFile topology;
    // NCCL takes the bytes as they are, with no entities or encodings. It also takes a file with no element.
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(text.data(), text.size(), pugi::parse_minimal | pugi::parse_fragment, pugi::encoding_utf8);
    const Element stray_text =
        document.find_child([](const Element& node) { return node.type() == pugi::node_pcdata; });
    if (parsed.status != pugi::status_ok)
        file.syntax_error = at_line(text, parsed.offset, lower(parsed.description()));
    else if (!stray_text.empty())
        file.syntax_error = at_line(text, stray_text.offset_debug(), "text outside a tag");
    if (file.syntax_error.empty()) {
        collect_gpus(document, file);
        collect_topology(document, -1, topology);
    } else {
        topology.refusal = file.syntax_error;
    }
    if (const std::string quirk = quirk_in(text); !quirk.empty() && topology.refusal.empty()) topology.refusal = quirk;
    if (topology.elements.size() > most_topology_elements) topology.elements.clear();
    file.topology = topology;
    return file;
}

XmlFile read_xml_file(const std::string& path) {
    note_step(path);
    errno = 0;
    const Fact<std::string> text = read_file(path, largest_xml_file);
    if (text.known()) return with_classes_from_sysfs(parse_xml_file(*text));
    if (errno != 0) return {.open_error = text.reason(), .topology = TopologyFile{}};
    return {.syntax_error = text.reason(), .topology = Unknown{sformat("{} is {}", path, text.reason())}};
}

} // namespace preflight
