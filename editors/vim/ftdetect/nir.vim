autocmd BufRead,BufNewFile *.nir setfiletype nir | setlocal commentstring=//\ %s
