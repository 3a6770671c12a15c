#pragma once

#include <string>
#include <string_view>

namespace equipart {

/// Replaces numeric references, the entities of XML and those of ISO 8859-1 by UTF-8. Any other & stays.
std::string decode_html_entities(std::string_view text);

}  // namespace equipart
