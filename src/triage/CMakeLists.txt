add_layer(triage USES plan os
          FOR_SPEED dumps/dumps.cpp dumps/pickle.cpp dumps/tree.cpp input/lines.cpp logs/effects.cpp logs/info.cpp
                    logs/prefix.cpp logs/ranks.cpp logs/recorder.cpp logs/sieve.cpp)

require_header(ARCHIVE_INCLUDE_DIR archive.h libarchive-dev)
# In the order of linking. Only the readers that input/unpack.cpp turns on are taken from libarchive.
foreach(library archive:libarchive-dev zstd:libzstd-dev lzma:liblzma-dev bz2:libbz2-dev z:zlib1g-dev)
    string(REPLACE ":" ";" library ${library})
    list(GET library 0 name)
    list(GET library 1 package)
    find_library(TRIAGE_${name}_LIBRARY lib${name}.a)
    if(NOT TRIAGE_${name}_LIBRARY)
        message(FATAL_ERROR "lib${name}.a is missing. Install ${package}, or run scripts/setup.")
    endif()
    target_link_libraries(${layer_target} PRIVATE ${TRIAGE_${name}_LIBRARY})
endforeach()

# libarchive calls Nettle only to decrypt a zip file with a passphrase, and it is never given one.
foreach(call aes128_encrypt aes128_set_encrypt_key aes192_encrypt aes192_set_encrypt_key aes256_encrypt
             aes256_set_encrypt_key pbkdf2_hmac_sha1 hmac_sha1_digest hmac_sha1_set_key hmac_sha1_update)
    target_link_options(${layer_target} INTERFACE LINKER:--defsym=nettle_${call}=preflight_no_decryption)
endforeach()
