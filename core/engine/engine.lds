/* The final link defines __start_weft_engine_text and __stop_weft_engine_text around this. */
SECTIONS
{
	weft_engine_text : { *(.text .text.*) }
}
