# Completion for ethosu-cli and ethosud, which know their own flags.
function __ethosu_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l lines (command $words[1] --complete $words[2..] "$typed" 2>/dev/null)
    switch "$lines[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case words
            string join \n -- $lines[2..]
    end
end
complete -c ethosu-cli -c ethosud -f -a '(__ethosu_complete)'
