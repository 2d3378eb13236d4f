" Mesa's NIR, in the classic and the modern syntax, with nirt's test directives.
if exists('b:current_syntax')
  finish
endif

syntax match nirNumber /\<\(0x\x\+\|\d\+\(\.\d\+\)\=\([eE][-+]\=\d\+\)\=\)\>/
syntax match nirSize /^\s*\(\(div\|con\)\s\+\)\=\(vec\d\+\s\+\d\+\|\d\+\(x\d\+\)\=\)\>/
syntax match nirValue /%\w\+\|\<ssa_\w\+\|\<r\d\+\>/
syntax match nirLabel /\<\(b\|block_\)\d\+\>/
syntax match nirKey /\<\h\w*\ze=/
syntax match nirHeader /^\l[-a-z0-9_ .]*\ze:\s/
syntax match nirOperation /\(\s=\s\+\((\w\+)\)\=\)\@20<=\l\w*!\=/
syntax match nirOperation /@\h\w*\|\<intrinsic\s\+\w\+/
syntax match nirConstant /\<[A-Z][A-Z0-9_]\{2,}\>/
syntax keyword nirConstant true false null inf nan
syntax keyword nirControl if else loop break continue return halt call
syntax keyword nirDeclaration block decl_var decl_function decl_reg impl struct preamble
syntax keyword nirMode shader_in shader_out shader_temp function_temp uniform ubo ssbo shared global
syntax keyword nirMode push_const image system constant task_payload shader_call_data ray_hit_attrib

" Any word in capitals may be a prefix, so only the one that opens a comment counts.
syntax match nirDirective contained /\([/;#]\s\=\)\@2<=\(\u[A-Z0-9_-]*\({LITERAL}\)\=:\|\(GIVEN\|EXPECT\)\>\)/
syntax match nirDirective contained /\<expected-\(error\|warning\|remark\)\>/
syntax region nirPattern contained oneline start=/{{/ end=/}}/
syntax region nirPattern contained oneline start=/\[\[/ end=/\]\]\]\@!/
" Names such as `f(u1;` and `#0` start no comment.
syntax match nirComment /\(\/\/\|\S\@1<!\(;\|#\d\@!\)\).*/ contains=nirDirective,nirPattern
" The brace after a hint is code.
syntax match nirComment /\/\/\s*\(\(don't \)\=\(unroll\|flatten\)\|divergent always taken\)\ze\s*{\s*$/
syntax region nirComment start=/\/\*/ end=/\*\//

highlight default link nirComment Comment
highlight default link nirConstant Constant
highlight default link nirControl Statement
highlight default link nirDeclaration Keyword
highlight default link nirDirective SpecialComment
highlight default link nirHeader PreProc
highlight default link nirKey Special
highlight default link nirLabel Label
highlight default link nirMode StorageClass
highlight default link nirNumber Number
highlight default link nirOperation Function
highlight default link nirPattern String
highlight default link nirSize Type
highlight default link nirValue Identifier

let b:current_syntax = 'nir'
