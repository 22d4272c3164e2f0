#include "io/codec.h"

#include "base/library.h"

#include <zstd.h>

typedef struct codec_library {
    const char *name;
    uint64_t max_expansion; /* decoded bytes per stored byte */
    const char *file, *package, *headers_package;
    const ptk_symbol *symbols;
    /* NULL if it was left out of the build. */
    ptk_status (*decode)(ptk_decoder *decoder, ptk_bytes stored, uint8_t *plain, size_t size);
} codec_library;

static ptk_status outcome(bool is_whole)
{
    return is_whole ? PTK_OK : PTK_ERR_INPUT;
}

static ptk_status decode_zstd(ptk_decoder *decoder, ptk_bytes stored, uint8_t *plain, size_t size)
{
    if (!decoder->zstd)
        decoder->zstd = ZSTD_createDCtx();
    if (!decoder->zstd)
        return PTK_ERR_MEMORY;
    return outcome(ZSTD_decompressDCtx(decoder->zstd, plain, size, stored.data, stored.size) == size);
}

#ifdef PTK_HAS_SNAPPY
#include <snappy-c.h>

static struct {
    PTK_FUNCTION_MEMBER(snappy_uncompress)
} snappy;
static const ptk_symbol SNAPPY_SYMBOLS[] = {PTK_FUNCTION_SYMBOL(snappy, snappy_uncompress){0}};

static ptk_status decode_snappy(ptk_decoder *decoder, ptk_bytes stored, uint8_t *plain, size_t size)
{
    (void)decoder;
    size_t written = size;
    const snappy_status status =
        snappy.snappy_uncompress((const char *)stored.data, stored.size, (char *)plain, &written);
    return outcome(status == SNAPPY_OK && written == size);
}
#define SNAPPY_DECODER SNAPPY_SYMBOLS, decode_snappy
#else
#define SNAPPY_DECODER NULL, NULL
#endif

#ifdef PTK_HAS_BROTLI
#include <brotli/decode.h>

static struct {
    PTK_FUNCTION_MEMBER(BrotliDecoderDecompress)
} brotli;
static const ptk_symbol BROTLI_SYMBOLS[] = {PTK_FUNCTION_SYMBOL(brotli, BrotliDecoderDecompress){0}};

static ptk_status decode_brotli(ptk_decoder *decoder, ptk_bytes stored, uint8_t *plain, size_t size)
{
    (void)decoder;
    size_t written = size;
    const BrotliDecoderResult result = brotli.BrotliDecoderDecompress(stored.size, stored.data, &written, plain);
    return outcome(result == BROTLI_DECODER_RESULT_SUCCESS && written == size);
}
#define BROTLI_DECODER BROTLI_SYMBOLS, decode_brotli
#else
#define BROTLI_DECODER NULL, NULL
#endif

#ifdef PTK_HAS_ZLIB
#define ZLIB_CONST
#include <zlib.h>

#define ZLIB_FUNCTIONS(X) X(inflateInit2_) X(inflate) X(inflateReset) X(inflateEnd)
#define ZLIB_SYMBOL(name) PTK_FUNCTION_SYMBOL(zlib, name)
static struct {
    ZLIB_FUNCTIONS(PTK_FUNCTION_MEMBER)
} zlib;
static const ptk_symbol ZLIB_SYMBOLS[] = {ZLIB_FUNCTIONS(ZLIB_SYMBOL){0}};

static ptk_status decode_gzip(ptk_decoder *decoder, ptk_bytes stored, uint8_t *plain, size_t size)
{
    enum { GZIP_OR_ZLIB_HEADER = 32 };
    (void)decoder;
    z_stream stream = {.next_in = stored.data, .avail_in = (uInt)stored.size, .avail_out = (uInt)size};
    stream.next_out = plain;
    if (zlib.inflateInit2_(&stream, MAX_WBITS + GZIP_OR_ZLIB_HEADER, ZLIB_VERSION, (int)sizeof stream) != Z_OK)
        return PTK_ERR_MEMORY;
    int result = zlib.inflate(&stream, Z_FINISH);
    while (result == Z_STREAM_END && stream.avail_in > 0 && zlib.inflateReset(&stream) == Z_OK)
        result = zlib.inflate(&stream, Z_FINISH);
    zlib.inflateEnd(&stream);
    return result == Z_MEM_ERROR ? PTK_ERR_MEMORY : outcome(result == Z_STREAM_END && stream.avail_out == 0);
}
#define GZIP_DECODER ZLIB_SYMBOLS, decode_gzip
#else
#define GZIP_DECODER NULL, NULL
#endif

/* At best, zstd has a block of 128 KiB in 4 bytes, Snappy a copy of 64 bytes in 3, Brotli a meta-block of 16 MiB in
 * more than 4, and deflate a copy of 258 bytes in 2 bits. */
static const codec_library LIBRARIES[PTK_CODECS] = {
    [PTK_CODEC_ZSTD] = {"zstd", 32 << 10, .decode = decode_zstd},
    [PTK_CODEC_SNAPPY] = {"snappy", 22, "libsnappy.so.1", "libsnappy1v5", "libsnappy-dev", SNAPPY_DECODER},
    [PTK_CODEC_BROTLI] = {"brotli", 4 << 20, "libbrotlidec.so.1", "libbrotli1", "libbrotli-dev", BROTLI_DECODER},
    [PTK_CODEC_GZIP] = {"gzip", 1032, "libz.so.1", "zlib1g", "zlib1g-dev", GZIP_DECODER},
};

static ptk_status load_once(ptk_codec codec)
{
    static bool is_loaded[PTK_CODECS];
    if (ptk_load_library_once(&is_loaded[codec], (const char *[]){LIBRARIES[codec].file, NULL},
                              LIBRARIES[codec].symbols) == PTK_OK)
        return PTK_OK;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "it is compressed with %s, whose library cannot be loaded (%s). Install %s",
                    LIBRARIES[codec].name, ptk_error_message(), LIBRARIES[codec].package);
}

void ptk_decoder_release(ptk_decoder *decoder)
{
    ZSTD_freeDCtx(decoder->zstd);
    decoder->zstd = NULL;
}

const char *ptk_codec_name(ptk_codec codec)
{
    return LIBRARIES[codec].name;
}

bool ptk_codec_is_built_in(ptk_codec codec)
{
    return LIBRARIES[codec].decode != NULL;
}

bool ptk_codec_can_expand(ptk_codec codec, uint64_t stored, uint64_t size)
{
    return size == 0 || (size - 1) / LIBRARIES[codec].max_expansion < stored;
}

ptk_status ptk_decompress(ptk_decoder *decoder, ptk_codec codec, ptk_bytes stored, void *plain, size_t size)
{
    const codec_library *library = &LIBRARIES[codec];
    if (!library->decode)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "it is compressed with %s, which this build lacks. Install %s and build again, or write the "
                        "file with zstd",
                        library->name, library->headers_package);
    if (library->file)
        PTK_TRY(load_once(codec));
    uint8_t nowhere; /* zlib refuses NULL even for no bytes. */
    const bool fits = stored.size <= UINT32_MAX && size <= UINT32_MAX;
    const ptk_status status = fits ? library->decode(decoder, stored, size ? plain : &nowhere, size) : PTK_ERR_INPUT;
    if (status == PTK_ERR_MEMORY)
        return ptk_fail(status, "cannot allocate a %s decoder", library->name);
    return status == PTK_OK ? PTK_OK : ptk_fail(status, "its %s stream does not give %zu bytes", library->name, size);
}
