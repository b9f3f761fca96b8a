#include "engine/text/lexicon.h"

#include "engine/text/unicode.h"

namespace tercuman::text {
namespace {

constexpr Lexicon kLexicons[] = {
    {.language = "en",
     .leading = " mr mrs ms mx messrs dr prof rev fr hon gen col maj capt cpt lt sgt cpl pvt adm"
                " cmdr gov sen rep pres supt insp det mt e.g i.e cf viz vs v approx incl excl esp"
                " attn ",
     .before_number = " no nos n° fig figs p pp vol vols ch chap sec sect art para eq ref ext tel"
                      " ver rev op ca c est max min pt rm apt ste tab ex mar ",
     .trailing = " etc inc ltd co corp bros jr sr st ave blvd rd dept univ assn govt al ft oz lb"
                 " lbs yd sq hr hrs mins secs yr yrs mo pcs pkg qty avg misc temp jan feb apr jun"
                 " jul aug sep sept oct nov dec mon tue tues thu thur thurs fri calif fla ph.d esq"
                 " max min est resp orig dia ",
     .starters =
         " a after all also although an and are as at because before but by can could did do"
         " does for from he her here his how however i if in is it its let many meanwhile"
         " most mr mrs my no not now on once one our please see she since so some thank"
         " thanks that the their then there these they this those to today was we were what"
         " when where which while who why with would yes yet you your ",
     .conjunctions = " and but or because although while whereas which who when where if unless"
                     " so that after before until ",
     .dangling = " a an the and or nor of than whose its their our your every "},
    {.language = "de",
     .leading = " dr prof hr hrn fr st dipl ing med bzw ca vgl sog ggf evtl inkl exkl zzgl bspw"
                " bzgl z.b d.h u.a v.a z.t i.d.r geb gem lt insb ehem vs ",
     .before_number = " nr abs art abb kap bd tel tab ziff max min rd az ",
     .trailing = " usw etc mio mrd str jh jhd chr co inc ltd jr std min sek max tsd mwst jan feb"
                 " apr aug sep sept okt nov dez ff allg ",
     .starters = " aber alle allerdings als am an auch auf aus außerdem bei beim bereits bis da"
                 " dabei daher damit danach dann das dass dem den denn der deshalb die dies diese"
                 " dieser dieses doch dort du ein eine einer er es für hier ich ihr im in insgesamt"
                 " jetzt laut man mit nach nicht noch nun nur seit sein seine sie so um und unter"
                 " vom von vor während warum was weil wenn wer wie wir wo zu zudem zum zur ",
     .conjunctions = " und aber oder weil obwohl während dass wenn denn sondern nachdem ",
     .dangling = " der die des dem den eine einer einem einen eines und oder sowie"
                 " dass im am vom zum zur beim für von ",
     .after_headline =
         " aber allerdings als angeblich angesichts auch außerdem bei beim bereits bis bisher"
         " bislang dabei daher damit danach dann dass denn derzeit deshalb dies diese dieser dieses"
         " doch dort eigentlich er erst erstmals es etwa fast für gegen gestern hier hingegen ich"
         " im immer in insgesamt inzwischen jetzt kaum knapp kurz laut mehr mehrere mit nach"
         " nachdem neben nicht noch nun nur obwohl offenbar ohne rund schon seit trotz um viele"
         " vom vor während warum was wegen weil wenn wer wie wieder wir zudem zuletzt zunächst"
         " zwar zwischen zwei drei vier fünf sechs sieben acht neun zehn ",
     .dotted_ordinals = true},
    {.language = "fr",
     .leading = " m mm mme mlle dr pr me st ste cf env ex av bd c.-à-d vs ",
     .before_number = " n° no p pp art fig vol chap tél réf ",
     .trailing = " etc cie inc j.-c janv févr avr juil sept oct nov déc min max ",
     .starters = " le la les un une il elle ils elles je nous vous on ce cette ces mais et en dans"
                 " pour si ",
     .conjunctions = " et mais ou car parce qui lorsque quand si tandis ",
     .dangling = " le la les un une des du de au aux et ou que dans par "},
    {.language = "es",
     .leading = " sr sra srta sres dr dra lic ing prof dña av avda aprox ej vs ",
     .before_number = " núm no pág págs art fig vol cap tel ",
     .trailing = " etc ud uds cía ee uu ee.uu ",
     .starters = " el la los las un una él ella yo es en pero y por para si este esta no ",
     .conjunctions = " y pero o porque aunque mientras cuando que si ",
     .dangling = " el la los las un una del al de y o que en con por "},
    {.language = "it",
     .leading = " sig sigg sig.ra dott dott.ssa prof ing avv on es cfr vs ",
     .before_number = " n pag art fig vol cap tel ",
     .trailing = " ecc etc ",
     .starters = " il lo la gli le un una io lui lei noi ma in per se questo questa non ",
     .conjunctions = " e ma o perché mentre quando che se ",
     .dangling = " il lo la gli le un una del della di e o che con per "},
    {.language = "pt",
     .leading = " sr sra srta dr dra prof profa eng av ex exmo aprox vs ",
     .before_number = " n pág art fig vol cap tel ",
     .trailing = " etc ltda cia ",
     .starters = " o a os as um uma eu ele ela mas em para se este esta não ",
     .conjunctions = " e mas ou porque embora enquanto quando que se ",
     .dangling = " o a os as um uma do da dos das de e ou em com "},
    {.language = "nl",
     .leading = " dhr mevr mw dr prof ir mr drs bijv bv ca o.a d.w.z incl excl vs ",
     .before_number = " nr blz art fig tel ",
     .trailing = " enz etc ",
     .starters = " de het een ik hij zij ze wij we maar en in dit dat er ",
     .conjunctions = " en maar of omdat terwijl hoewel dat als ",
     .dangling = " de een en of "},
    {.language = "ro",
     .leading = " dl dna dra dr prof ing sf str bd ex aprox jud vs ",
     .before_number = " nr art alin pag fig vol cap tel ",
     .trailing = " etc mil mld ",
     .starters = " el ea ei eu noi un dar în și acest această nu pentru ",
     .conjunctions = " și dar sau iar deoarece care când dacă ",
     .dangling = " un și sau de la în cu din pentru "},
    {.language = "tr",
     .leading = " dr prof doç yrd av sn op uzm öğr gör müh alb org bkz örn hz ",
     .before_number = " no s sf md tel ",
     .trailing = " vb vs vd yy ltd şti a.ş cad sok mah apt bul dk sn ",
     .starters = " ama ancak ben bir biz bu bunlar bunun daha fakat her o onlar sen siz sonra şimdi"
                 " şu ve ",
     .conjunctions = " ve ama fakat ancak çünkü veya ",
     .dangling = " ve veya ",
     .dotted_ordinals = true},
    {.language = "ru",
     .leading = " ул им проф акад св тов напр т.е т.к т.н см ",
     .before_number = " стр рис табл ст тел д кв ",
     .trailing = " г гг в вв др пр руб коп тыс млн млрд т.д т.п куб ",
     .starters = " а в и мы на но он она они это я ",
     .conjunctions = " и но а или потому который которая что если когда ",
     .dangling = " и или в на с по для из к "},
};

constexpr Lexicon kShared = {.leading = " dr prof mr mrs ms st ca vs ",
                             .before_number = " no nr art fig tel ",
                             .trailing = " etc inc ltd co "};

constexpr Lexicon kSharedWithOrdinals = [] {
  Lexicon lexicon = kShared;
  lexicon.dotted_ordinals = true;
  return lexicon;
}();

}  // namespace

const Lexicon& LexiconFor(std::string_view language) {
  language = BaseLanguage(language);
  for (const Lexicon& lexicon : kLexicons) {
    if (lexicon.language == language) return lexicon;
  }
  return IsListed(" bs cs da et fi hr hu is lv nb nn no pl sk sl sr ", language)
             ? kSharedWithOrdinals
             : kShared;
}

bool IsCommonWord(std::string_view word, std::string_view language) {
  const Lexicon& lexicon = LexiconFor(language);
  return IsListed(lexicon.starters, word) || IsListed(lexicon.conjunctions, word);
}

}  // namespace tercuman::text
